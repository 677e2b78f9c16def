// The canvas: the stretch of time in view, the axis, the lanes, and the arrows between them.

const AXIS = 22;
const SHORTEST_VIEW = 200;
const MOST_ARROWS = 250;

class Timeline {
    constructor(processes) {
        this.canvas = byId('timeline');
        this.scroller = byId('lanes');
        this.processes = processes;
        this.lanes = processes.flatMap(lanesOf);
        this.marks = marksFor({}, processes);
        this.laneOfQueue = new Map(processes.map(process => [process, []]));
        this.laneOfThread = new Map(processes.map(process => [process, []]));
        let top = AXIS;
        for (const lane of this.lanes) {
            lane.top = top;
            top += lane.height;
            if (lane instanceof QueueLane) this.laneOfQueue.get(lane.process)[lane.queue] = lane;
            if (lane instanceof ThreadLane) this.laneOfThread.get(lane.process)[lane.thread] = lane;
        }
        byId('lanes-extent').style.height = `${top}px`;

        const length = processes.reduce((end, process) => Math.max(end, process.end), SHORTEST_VIEW);
        this.whole = {begin: -0.01 * length, end: 1.01 * length};
        this.view = this.whole;
        this.scroller.addEventListener('scroll', () => this.requestDraw());
        new ResizeObserver(() => this.draw()).observe(this.scroller);
        matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.requestDraw());
    }

    show(begin, end) {
        const {whole} = this;
        const span = Math.min(Math.max(end - begin, SHORTEST_VIEW), whole.end - whole.begin);
        begin = Math.min(Math.max((begin + end - span) / 2, whole.begin), whole.end - span);
        this.view = {begin, end: begin + span};
        this.onMove?.();
        this.requestDraw();
    }

    showAll() {
        this.show(this.whole.begin, this.whole.end);
    }

    showsAll() {
        return this.view.begin <= this.whole.begin + 1 && this.view.end >= this.whole.end - 1;
    }

    /** Keeps `time` where it is on the screen. */
    zoom(factor, time = (this.view.begin + this.view.end) / 2) {
        const {begin, end} = this.view;
        factor = Math.max(factor, SHORTEST_VIEW / (end - begin));
        this.show(time - (time - begin) * factor, time + (end - time) * factor);
    }

    /** By a share of the view's width. */
    pan(share) {
        const {begin, end} = this.view;
        this.show(begin + share * (end - begin), end + share * (end - begin));
    }

    bringIntoView({process, queues, threads, begin, end}) {
        const margin = Math.max(0.1 * (end - begin), 5000);
        this.show(begin - margin, end + margin);
        const own = this.lanes.filter(lane => lane.process === process);
        const wanted = own.filter(lane => queues.has(lane.queue) || threads.has(lane.thread));
        const [first, last] = wanted.length > 0 ? [wanted[0], wanted.at(-1)] : [own[0], own[0]];
        const showsLast = last.top + last.height - this.scroller.clientHeight;
        this.scroller.scrollTop = Math.min(Math.max(own[0].top - AXIS, showsLast), first.top - AXIS);
    }

    /** What is at a point of the canvas: its text, and any commands there. */
    hit(x, y) {
        if (x < GUTTER || y < AXIS) return undefined;
        y += this.scroller.scrollTop;
        return this.lanes.find(lane => y >= lane.top && y < lane.top + lane.height)?.hit(this.painter, x, y);
    }

    requestDraw() {
        this.request ??= requestAnimationFrame(() => this.draw());
    }

    draw() {
        this.request = undefined;
        const {canvas, view} = this;
        const {clientWidth, clientHeight: height, scrollTop} = this.scroller;
        const width = Math.max(clientWidth, GUTTER + 1);
        Object.assign(canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio});
        Object.assign(canvas.style, {width: `${width}px`, height: `${height}px`});
        const context = canvas.getContext('2d');
        context.scale(devicePixelRatio, devicePixelRatio);
        const painter = this.painter = new Painter(context, view, width);
        const ticks = this.ticks();
        for (const time of ticks.times)
            painter.box(Math.round(painter.x(time)), AXIS, 1, height, 'rule', 0.5);

        context.save();
        context.translate(0, -scrollTop);
        const visible =
            this.lanes.filter(lane => lane.top < scrollTop + height && lane.top + lane.height > scrollTop);
        for (const lane of visible) {
            painter.box(0, lane.top, width, 1, 'rule');
            lane.drawLabel(painter);
        }
        context.beginPath();
        context.rect(GUTTER, scrollTop, width, height);
        context.clip();
        for (const lane of visible) lane.draw(painter, this.marks.get(lane.process));
        for (const process of new Set(visible.map(lane => lane.process))) {
            this.drawArrows(process);
            if (process.cut !== NONE) this.drawCut(process);
        }
        context.restore();

        this.drawAxis(ticks);
        byId('range').textContent = `${formatDuration(view.end - view.begin)} in view`;
    }

    ticks() {
        const least = 110 / this.painter.scale;
        const power = 10 ** Math.floor(Math.log10(least));
        const step = [1, 2, 5, 10].map(each => each * power).find(each => each >= least);
        const times = [];
        for (let time = Math.max(Math.ceil(this.view.begin / step), 0) * step; time < this.view.end;
             time += step)
            times.push(time);
        return {step, times};
    }

    drawAxis({step, times}) {
        const {painter} = this;
        painter.box(0, 0, painter.width, AXIS, 'paper');
        painter.box(0, AXIS, painter.width, 1, 'rule');
        for (const time of times) {
            painter.box(Math.round(painter.x(time)), 5, 1, AXIS - 5, 'rule');
            painter.text(formatTime(time, step), painter.x(time) + 5, AXIS / 2, 'faint');
        }
    }

    /** From the end of a command, or the setting of a user event, to the start of one that waits for it. */
    arrowFor(process, hold) {
        const {holds, commands, changes} = process;
        const barY = command => this.laneOfQueue.get(process)[commands.queue[command]].barY(command);
        const [waiting, awaited] = [holds.command[hold], holds.awaited[hold]];
        let fromTime, fromY;
        if (awaited !== NONE) {
            fromTime =
                commands.finished[awaited] === NONE ? commands.time[awaited] : commands.finished[awaited];
            fromY = barY(awaited);
        } else {
            const setting = process.settings.get(holds.object[hold]);
            if (setting === undefined) return null;
            fromTime = changes.time[setting];
            fromY = this.laneOfThread.get(process)[changes.thread[setting]].callsY - BAR / 2;
        }
        const toTime = process.begun(waiting);
        if (Math.max(fromTime, toTime) < this.view.begin || Math.min(fromTime, toTime) > this.view.end)
            return null;
        const toY = barY(waiting);
        return {fromTime, toTime, fromY: fromY + (toY > fromY ? BAR : 0), toY: toY + (toY < fromY ? BAR : 0)};
    }

    /** A crowd of arrows would hide everything, so they appear once the view is close enough. */
    drawArrows(process) {
        const marked = this.marks.get(process).commands;
        const {command, awaited} = process.holds;
        const [plain, chosen] = [[], []];
        for (const hold of process.waitLists) {
            const isChosen = Math.max(marked[command[hold]], marked[awaited[hold]] ?? 0) === Mark.named;
            const list = isChosen ? chosen : plain;
            const arrow = list.length <= MOST_ARROWS && this.arrowFor(process, hold);
            if (arrow) list.push(arrow);
        }
        for (const [arrows, opacity] of [[plain, 0.45], [chosen, 1]]) {
            if (arrows.length > MOST_ARROWS) continue;
            for (const arrow of arrows) this.painter.arrow(arrow, 'ink', opacity);
        }
        if (Math.max(plain.length, chosen.length) > MOST_ARROWS) {
            const heading = this.lanes.find(lane => lane.process === process);
            this.painter.text(
                'zoom in to see dependency arrows', this.painter.width - 10, heading.top + 11, 'faint',
                {align: 'right'});
        }
    }

    drawCut(process) {
        const {painter} = this;
        const own = this.lanes.filter(lane => lane.process === process);
        const [top, bottom] = [own[1].top, own.at(-1).top + own.at(-1).height];
        const x = painter.clampX(painter.x(process.start + process.cut));
        if (x === painter.width) return;
        painter.box(x, top, painter.width - x, bottom - top, 'unflushed', 0.15);
        painter.box(x, top, 1, bottom - top, 'unflushed');
        const words = `recording limit: ${counted(process.dropped, 'later command')} dropped`;
        painter.text(
            words, Math.max(x - 6, GUTTER + painter.textWidth(words) + 6), top + 9, 'ink', {align: 'right'});
    }
}
