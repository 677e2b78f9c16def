// What a choice marks on the timeline, and where to look for it.

const Mark = {
    related: 1,
    named: 2
};

/** What is marked in one process: commands, spans, and pins for calls on objects. */
class Marks {
    constructor(process) {
        this.process = process;
        this.commands = new Uint8Array(process.commands.count);
        this.spans = new Set();
        this.pins = [];
        /** Not marked, but in view, so that the arrows to them are whole. */
        this.dependents = [];
        /** Whether the pins are what was chosen, and so belong in view. */
        this.framesPins = false;
    }

    mark(command, level) {
        this.commands[command] = Math.max(this.commands[command], level);
    }

    markHolders(objects, level, withWaitLists = true) {
        const {holds, commands, queues} = this.process;
        const counts = row =>
            objects.has(holds.object[row]) && (withWaitLists || holds.as [row] !== Hold.waitList);
        for (const hold of rowsWhere(holds, counts)) this.mark(holds.command[hold], level);
        for (const command of rowsWhere(commands, row => objects.has(queues.object[commands.queue[row]])))
            this.mark(command, level);
    }

    /** Pins the object's creation and changes, where their site is wanted. */
    pinCalls(object, isWanted) {
        const {objects, changes} = this.process;
        const pin = (table, row) => {
            if (!isWanted(table.site[row])) return;
            this.pins.push({
                time: table.time[row],
                thread: table.thread[row],
                label: this.process.call(table.site[row])
            });
        };
        pin(objects, object);
        for (const row of rowsWhere(
                 changes,
                 row => changes.object[row] === object && changes.what[row] !== Change.callbackReturned))
            pin(changes, row);
    }

    /** A finding names its first occurrence. The others are known by their sites. */
    markFinding(finding) {
        const {sites, commands, spans, objects, holds, waitLists, index} = this.process;
        if (!this.process.has(finding)) return;
        const takesPart = site => finding.keys.includes(sites[site]?.key);
        if (index === finding.process) {
            for (const command of finding.commands) this.mark(command, Mark.named);
            for (const hold of waitLists.filter(row => finding.commands.includes(holds.awaited[row]))) {
                this.dependents.push(holds.command[hold]);
            }
            const isSetting = site => sites[site]?.call === 'clSetUserEventStatus';
            for (const object of finding.objects)
                this.pinCalls(object, site => takesPart(site) || isSetting(site));
            if (finding.commands.length === 0) this.markHolders(new Set(finding.objects), Mark.related);
        }
        if (finding.rule === 'leak') {
            const leaked = this.process.leakedBy(finding);
            this.framesPins = true;
            this.markHolders(new Set(leaked), Mark.named, false);
            for (const object of leaked)
                this.pins.push({time: objects.time[object], thread: objects.thread[object], label: ''});
            return;
        }
        const isHang = finding.rule === 'waiting' || finding.rule === 'user-event-never-set';
        for (const command of rowsWhere(commands, row => takesPart(commands.site[row]))) {
            const isStuck = isHang && this.process.over(command) === NONE;
            this.mark(command, isStuck ? Mark.named : Mark.related);
        }
        this.spans = new Set(rowsWhere(spans, row => takesPart(spans.site[row])));
        if (!isHang) return;
        for (const hold of this.process.stuckHolds) this.mark(holds.command[hold], Mark.named);
        for (const span of rowsWhere(spans, row => spans.end[row] === NONE)) this.spans.add(span);
    }

    markCommand(command) {
        const {holds, waitLists} = this.process;
        this.mark(command, Mark.named);
        for (const hold of waitLists) {
            if (holds.command[hold] === command && holds.awaited[hold] !== NONE)
                this.mark(holds.awaited[hold], Mark.related);
            if (holds.awaited[hold] === command) this.mark(holds.command[hold], Mark.related);
        }
    }

    markedCommands(least = Mark.related) {
        return rowsWhere(this.process.commands, row => this.commands[row] >= least);
    }

    /** The times and queues to bring into view; null if nothing is marked. */
    focus() {
        const {process} = this;
        const named = this.markedCommands(Mark.named);
        const commands = named.length > 0 ? named.concat(this.dependents) : this.markedCommands();
        const times = commands.flatMap(
            command => [process.commands.time[command], process.orEnd(process.over(command))]);
        // An object may be far older than the commands of a finding, and a wait's line may have run all
        // along.
        const open = [...this.spans].filter(span => process.spans.end[span] === NONE);
        if (this.framesPins || named.length === 0 && open.length === 0) {
            for (const pin of this.pins) times.push(pin.time);
        }
        const spans = times.length > 0 || open.length > 0 ? open : [...this.spans];
        for (const span of spans)
            times.push(process.spans.time[span], process.orEnd(process.spans.end[span]));
        if (times.length === 0) return null;
        return {
            process,
            threads: new Set(spans.map(span => process.spans.thread[span])),
            queues: new Set(commands.map(command => process.commands.queue[command])),
            begin: times.reduce((a, b) => Math.min(a, b)),
            end: times.reduce((a, b) => Math.max(a, b)),
        };
    }
}

/** A map from each process to its marks. A command or an object goes before the finding that led to it. */
function marksFor(choice, processes) {
    const all = new Map(processes.map(process => [process, new Marks(process)]));
    if (choice.command !== undefined) {
        all.get(choice.process).markCommand(choice.command);
    } else if (choice.object !== undefined) {
        all.get(choice.process).markHolders(new Set([choice.object]), Mark.named);
        all.get(choice.process).framesPins = true;
        all.get(choice.process).pinCalls(choice.object, () => true);
    } else if (choice.finding) {
        for (const marks of all.values()) marks.markFinding(choice.finding);
    }
    return all;
}
