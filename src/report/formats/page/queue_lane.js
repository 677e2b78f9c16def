// A queue's row of the timeline.

/** A command is a line that falls from "enqueued" through "flushed" to its bar, so a backlog is a fan. */
class QueueLane {
    constructor(process, queue, commands) {
        Object.assign(this, {process, queue, commands});
        this.times = {begin: row => process.begun(row), end: row => process.orEnd(process.over(row))};
        this.untimed = commands.filter(row => process.commands.started[row] === NONE);
        this.tracks = this.packTracks(commands.filter(row => process.commands.started[row] !== NONE));
        const {flushed} = process.commands;
        /** The first command of each flush. */
        this.flushes =
            commands.filter((row, i) => flushed[row] !== NONE && flushed[row] !== flushed[commands[i - 1]]);
        this.stuckHold =
            process.stuckHolds.find(hold => process.commands.queue[process.holds.command[hold]] === queue);
        this.height = 50 + this.tracks.length * (BAR + 1);
    }

    /** The commands of an out-of-order queue may run at once. */
    packTracks(commands) {
        const most = this.process.queues.in_order[this.queue] ? 1 : 4;
        const tracks = [[]];
        this.trackOf = new Map();
        for (const row of commands.sort((a, b) => this.times.begin(a) - this.times.begin(b))) {
            let track = tracks.findIndex(
                rows => rows.length === 0 || this.times.end(rows.at(-1)) <= this.times.begin(row));
            if (track === NONE) track = tracks.length < most ? tracks.push([]) - 1 : most - 1;
            tracks[track].push(row);
            if (track > 0) this.trackOf.set(row, track);
        }
        return tracks;
    }

    get enqueuedY() {
        return this.top + 10;
    }
    get flushedY() {
        return this.top + 27;
    }
    trackY(track) {
        return this.top + 44 + track * (BAR + 1);
    }
    barY(command) {
        return this.trackY(this.tracks.length > 1 ? this.trackOf.get(command) ?? 0 : 0);
    }

    drawLabel(painter) {
        const {queues, objects} = this.process;
        const running = this.untimed.length === this.commands.length ? 'pending' : 'running';
        painter.text(`queue ${queues.number[this.queue]}`, 10, this.enqueuedY + 2, 'ink', {bold: true});
        painter.text(
            this.process.text(objects.name[queues.object[this.queue]]), 10, this.flushedY + 1, 'faint',
            {room: 100});
        if (!queues.in_order[this.queue]) painter.text('out of order', 10, this.flushedY + 16, 'faint');
        for (const [words, y] of [
                 ['enqueued', this.enqueuedY], ['flushed', this.flushedY],
                 [running, this.trackY(0) + BAR / 2]]) {
            painter.text(words, GUTTER - 8, y, 'faint', {align: 'right'});
        }
    }

    drawApproaches(painter, rows, lineWidth) {
        const {time, flushed, started} = this.process.commands;
        const flushedFirst = row =>
            flushed[row] !== NONE && (started[row] === NONE || flushed[row] <= started[row]);
        painter.lines('flushed', lineWidth, line => {
            for (const row of rows) {
                if (!flushedFirst(row)) continue;
                line(
                    flushed[row], this.flushedY, started[row] === NONE ? flushed[row] : started[row],
                    this.barY(row));
            }
        });
        painter.lines('unflushed', lineWidth, line => {
            for (const row of rows) {
                if (flushedFirst(row)) {
                    line(time[row], this.enqueuedY, flushed[row], this.flushedY);
                } else if (started[row] !== NONE) {
                    line(time[row], this.enqueuedY, started[row], this.barY(row));
                } else {
                    line(time[row], this.enqueuedY, this.times.end(row), this.flushedY);
                }
            }
        });
    }

    /** By mark, the rows of the untimed commands and then of each track. Sorted out once for each choice. */
    rowsByMark(marks) {
        if (this.sortedFor !== marks) {
            this.sortedFor = marks;
            this.sorted = [0, Mark.related, Mark.named].map(
                mark => [this.untimed, ...this.tracks].map(
                    rows => rows.filter(row => marks.commands[row] === mark)));
        }
        return this.sorted;
    }

    drawBars(painter, [untimed, ...tracks], colour, leastShade) {
        const label = row =>
            `${this.process.cancellations.has(row) ? 'cancelled: ' : ''}${this.process.commandName(row)}`;
        const style = {...this.times, colour, leastShade, label};
        painter.bars(untimed, this.trackY(0), BAR, {...style, opacity: 0.35});
        tracks.forEach((rows, track) => painter.bars(rows, this.trackY(track), BAR, style));
    }

    draw(painter, marks) {
        const {process} = this;
        for (const y of [this.enqueuedY, this.flushedY]) painter.box(GUTTER, y, painter.width, 1, 'panel');
        const [plain, related, named] = this.rowsByMark(marks);
        const allNamed = [].concat(...named);
        painter.opacity = allNamed.length > 0 ? 0.35 : 0.8;
        this.drawApproaches(painter, this.commands, 1);
        painter.opacity = 0.55;
        this.drawBars(painter, related, () => 'chosen', 0.7);
        painter.opacity = 1;
        this.drawBars(painter, plain, row => commandColour(process, row));
        this.drawApproaches(painter, allNamed, 2);
        this.drawBars(painter, named, () => 'chosen', 1);

        const at = row => process.commands.flushed[row];
        painter.bars(
            this.flushes, this.flushedY - 3, 7, {begin: at, end: at, colour: () => 'ink', leastShade: 0.8});
        this.drawUnsetEvent(painter);
    }

    drawUnsetEvent(painter) {
        const {process} = this;
        if (this.stuckHold === undefined) return;
        const x = painter.x(process.commands.time[process.holds.command[this.stuckHold]]);
        if (x > painter.width || painter.x(process.end) < GUTTER) return;
        const words =
            `waits for ${process.objectName(process.holds.object[this.stuckHold])}, which was never set`;
        const left = Math.min(Math.max(x, GUTTER) + 6, painter.width - painter.textWidth(words) - 6);
        painter.text(words, left, this.trackY(0) - 8, 'error');
    }

    hit(painter, x, y) {
        const {process, times} = this;
        const {time, flushed, flushed_at} = process.commands;
        if (Math.abs(y - this.flushedY) <= NEAR) {
            const at = row => flushed[row];
            const row = nearestRow(painter, x, this.flushes, at, at);
            if (row !== undefined)
                return {
                    text: `flushed by ${process.call(flushed_at[row])}\n${
                        formatPlace(process.frame(flushed_at[row]))}`
                };
        }
        const track = Math.floor((y - this.trackY(0)) / (BAR + 1));
        if (track < 0)
            return commandHit(process, rowsAt(painter, x, this.commands, row => time[row], row => time[row]));
        const rows = [this.tracks[track] ?? [], this.untimed].flatMap(
            each => rowsAt(painter, x, each, times.begin, times.end));
        return commandHit(process, rows);
    }
}
