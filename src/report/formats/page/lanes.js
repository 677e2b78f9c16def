// The rows of the timeline. Each has a height, draws itself at `top`, and says what is at a point.

const BAR = 16;
const NEAR = 4;

/** The row whose stretch of time is nearest to `x`, within a few pixels. Later rows win ties. */
function nearestRow(painter, x, rows, begin, end) {
    let [best, least] = [undefined, NEAR];
    for (const row of rows) {
        const distance = Math.max(painter.x(begin(row)) - x, x - painter.x(end(row)), 0);
        if (distance <= least) [best, least] = [row, distance];
    }
    return best;
}

/** The rows that a click at `x` may mean: the nearest, and all that share its pixels. */
function rowsAt(painter, x, rows, begin, end) {
    const nearest = nearestRow(painter, x, rows, begin, end);
    if (nearest === undefined) return [];
    const distance = row => Math.max(painter.x(begin(row)) - x, x - painter.x(end(row)), 0);
    const reach = distance(nearest) + 1;
    return rows.filter(row => distance(row) <= reach);
}

function commandHit(process, commands) {
    if (commands.length === 0) return undefined;
    const [command] = commands;
    const {started, finished, site} = process.commands;
    const ran = process.cancellations.has(command) ? 'cancelled' :
        started[command] === NONE                  ? 'no device times' :
                                    `ran ${formatDuration(finished[command] - started[command])}`;
    const others = commands.length > 1 ?
        `\nand ${formatCount(commands.length - 1)} more here; click again for the next` :
        '';
    return {
        text:
            `${process.commandTitle(command)}, ${ran}\n${formatPlace(process.frame(site[command]))}${others}`,
        process,
        commands,
    };
}

function commandColour(process, command) {
    if (process.cancellations.has(command)) return 'cancelled';
    return process.commands.kernel[command] === NONE ? 'transfer' : 'kernel';
}

class HeadingLane {
    constructor(process) {
        Object.assign(this, {process, height: 22});
    }

    drawLabel(painter) {
        painter.box(0, this.top, painter.width, this.height, 'panel');
        painter.text(this.process.name, 10, this.top + 11, 'ink', {bold: true});
    }

    draw() {}
    hit() {}
}

/** Waits, callbacks and builds above, and enqueue calls below. */
class ThreadLane {
    constructor(process, thread, spans, commands) {
        Object.assign(this, {process, thread, spans, commands, height: commands.length > 0 ? 50 : 38});
        this.spanTimes = {
            begin: row => process.spans.time[row],
            end: row => process.orEnd(process.spans.end[row])
        };
        this.callTimes = {
            begin: row => process.commands.time[row],
            end: row => process.commands.returned[row]
        };
    }

    get callsY() {
        return this.top + 38;
    }

    spanName(span) {
        const kind = SPAN_KINDS[this.process.spans.what[span]];
        return kind === 'callback' ? kind : this.process.call(this.process.spans.site[span]);
    }

    drawLabel(painter) {
        painter.text(`thread ${this.thread}`, 10, this.top + 26, 'ink', {bold: true});
        if (this.commands.length > 0)
            painter.text('enqueues', GUTTER - 8, this.callsY + 3, 'faint', {align: 'right'});
    }

    draw(painter, marks) {
        const {process} = this;
        painter.bars(this.spans, this.top + 18, BAR, {
            ...this.spanTimes,
            colour: span => marks.spans.has(span) ? 'chosen' : SPAN_KINDS[process.spans.what[span]],
            label: span => this.spanName(span),
        });
        painter.bars(
            this.commands, this.callsY, 7, {...this.callTimes, colour: row => commandColour(process, row)});
        painter.bars(
            this.commands.filter(row => marks.commands[row] === Mark.named), this.callsY, 7,
            {...this.callTimes, colour: () => 'chosen', leastShade: 1});
        this.drawPins(
            painter, marks.pins.filter(pin => pin.thread === this.thread).sort((a, b) => a.time - b.time));
    }

    drawPins(painter, pins) {
        let freeFrom = GUTTER;
        for (const pin of pins) {
            const x = painter.x(pin.time);
            if (x < freeFrom || x > painter.width) continue;
            painter.use('chosen');
            painter.triangle(x, this.top + 17, 1);
            freeFrom = x + 3;
        }
        freeFrom = GUTTER;
        for (const pin of pins) {
            const x = painter.x(pin.time);
            if (!pin.label || x < freeFrom || x > painter.width) continue;
            const width = painter.textWidth(pin.label);
            painter.text(pin.label, Math.min(x - 3, painter.width - width - 2), this.top + 6, 'chosen');
            freeFrom = x + width + 6;
        }
    }

    hit(painter, x, y) {
        const {process, spanTimes, callTimes} = this;
        if (y >= this.callsY - 3) {
            return commandHit(process, rowsAt(painter, x, this.commands, callTimes.begin, callTimes.end));
        }
        const span = nearestRow(painter, x, this.spans, spanTimes.begin, spanTimes.end);
        if (span === undefined) return undefined;
        const lasted = process.spans.end[span] === NONE ?
            'never returned' :
            formatDuration(spanTimes.end(span) - spanTimes.begin(span));
        return {
            text: `${this.spanName(span)}, ${lasted}\n${formatPlace(process.frame(process.spans.site[span]))}`
        };
    }
}

function lanesOf(process) {
    const {commands, spans, changes, objects} = process;
    const spansOf = groupRows(spans, row => spans.thread[row]);
    const callsOf = groupRows(commands, row => commands.thread[row]);
    const threads =
        [...new Set([...spansOf.keys(), ...callsOf.keys(), ...changes.thread, ...objects.thread])].sort(
            (a, b) => a - b);
    const queues = [...groupRows(commands, row => commands.queue[row])].sort((a, b) => a[0] - b[0]);
    return [
        new HeadingLane(process),
        ...threads.map(
            thread => new ThreadLane(process, thread, spansOf.get(thread) ?? [], callsOf.get(thread) ?? [])),
        ...queues.map(([queue, rows]) => new QueueLane(process, queue, rows)),
        new PlotLane(process, 'live objects', 'callback', formatCount, () => 1),
        new PlotLane(process, 'live bytes', 'transfer', formatBytes, object => process.ownBytes(object)),
    ];
}
