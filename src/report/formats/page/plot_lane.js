// A row of the timeline that plots live objects or bytes.

/** A total over the live objects. */
class PlotLane {
    constructor(process, title, colour, format, weightOf) {
        Object.assign(this, {process, title, colour, format, height: 52}, process.liveSeries(weightOf));
        this.peak = this.totals.reduce((a, b) => Math.max(a, b), 0);
    }

    drawLabel(painter) {
        painter.text(this.title, 10, this.top + 12, 'ink', {bold: true});
        painter.text(this.format(this.peak), GUTTER - 8, this.top + 12, 'faint', {align: 'right'});
        painter.text('0', GUTTER - 8, this.top + this.height - 7, 'faint', {align: 'right'});
    }

    /** Each pixel shows the highest total of its time, so that no peak is lost. */
    draw(painter) {
        const {process, times, totals} = this;
        const {context} = painter;
        const bottom = this.top + this.height - 3;
        const first = Math.floor(painter.clampX(painter.x(process.start)));
        const last =
            painter.clampX(painter.x(process.cut === NONE ? process.end : process.start + process.cut) + 1);
        context.beginPath();
        let next = 0;
        while (next < times.length && painter.x(times[next]) < first) ++next;
        for (let x = first; x < last; ++x) {
            let highest = totals[next - 1] ?? 0;
            for (; next < times.length && painter.x(times[next]) < x + 1; ++next)
                highest = Math.max(highest, totals[next]);
            const y = bottom - (this.height - 12) * highest / (this.peak || 1);
            context.lineTo(x, y);
            context.lineTo(x + 1, y);
        }
        painter.use(this.colour);
        context.lineWidth = 1.5;
        context.stroke();
        context.lineTo(last, bottom);
        context.lineTo(first, bottom);
        painter.use(this.colour, 0.14);
        context.fill();
    }

    hit(painter, x) {
        const time = painter.time(x);
        const total = this.totals[this.times.findLastIndex(each => each <= time)] ?? 0;
        return {text: `${this.title} at ${formatTime(time)}: ${this.format(total)}`};
    }
}
