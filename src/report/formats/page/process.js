// One process's recording. Its tables are those of recording.hpp, as columns, on the page's time axis.

const Change = {
    retained: 0,
    released: 1,
    callbackSet: 2,
    callbackReturned: 3,
    opened: 4,
    cancelled: 5
};
const Hold = {
    used: 0,
    waitList: 1,
    ownEvent: 2
};
const SPAN_KINDS = ['wait', 'callback', 'build'];
const TIME_COLUMNS =
    ['time', 'returned', 'flushed', 'started', 'finished', 'synchronized', 'end', 'let_go', 'deleted'];

function decodeTable(table, start) {
    const decoded = {};
    for (const [name, differences] of Object.entries(table)) {
        let sum = 0;
        const shift = TIME_COLUMNS.includes(name) ? start : 0;
        const column = decoded[name] = new Float64Array(differences.length);
        for (let row = 0; row < column.length; ++row) {
            sum += differences[row];
            column[row] = sum === NONE ? NONE : sum + shift;
        }
        decoded.count = column.length;
    }
    return decoded;
}

function rowsWhere(table, holds) {
    const rows = [];
    for (let row = 0; row < table.count; ++row) {
        if (holds(row)) rows.push(row);
    }
    return rows;
}

/** A map from each key to its rows. */
function groupRows(table, keyOf) {
    const groups = new Map();
    for (let row = 0; row < table.count; ++row) {
        const key = keyOf(row);
        if (!groups.has(key)) groups.set(key, []);
        groups.get(key).push(row);
    }
    return groups;
}

class Process {
    constructor({about, tables}, findings) {
        Object.assign(this, about);
        for (const [name, table] of Object.entries(tables)) this[name] = decodeTable(table, this.start);
        this.end = this.start + this.length;
        this.waitLists = rowsWhere(this.holds, row => this.holds.as [row] === Hold.waitList);
        /** For each user event, the change that set it. */
        this.settings = new Map(rowsWhere(this.changes, row => this.changes.what[row] >= Change.opened)
                                    .map(row => [this.changes.object[row], row]));
        this.queueOfObject = new Map(Array.from(this.queues.object, (object, queue) => [object, queue]));
        this.findings = findings.filter(finding => finding.process === this.index);
        this.cancellations = this.findCancellations();
        /** The entries of wait lists that name a user event which was never set. */
        this.stuckHolds = this.cut !== NONE ? [] : this.waitLists.filter(hold => {
            const object = this.holds.object[hold];
            return this.text(this.objects.kind[object]) === 'user event' && !this.settings.has(object);
        });
    }

    /** For each command that never ran because a user event was set to an error, the time of that. */
    findCancellations() {
        const {holds, changes, commands} = this;
        const times = new Map();
        for (const hold of this.waitLists) {
            const [command, setting] = [holds.command[hold], this.settings.get(holds.object[hold])];
            const time = changes.what[setting] === Change.cancelled ? changes.time[setting] :
                                                                      times.get(holds.awaited[hold]);
            if (time !== undefined && !times.has(command))
                times.set(command, Math.max(time, commands.time[command]));
        }
        return times;
    }

    /** Another process may run the same lines without the fault. */
    has(finding) {
        return finding.process === this.index ? finding.pids.length > 0 :
                                                finding.pids.length > 1 && finding.pids.includes(this.pid);
    }

    leakedBy(finding) {
        const {objects, changes, lifetimes, sites} = this;
        const takesPart = site => finding.keys[0] === sites[site]?.key;
        const retained =
            new Set(rowsWhere(changes, row => takesPart(changes.site[row])).map(row => changes.object[row]));
        return rowsWhere(
            objects,
            row => lifetimes.let_go[row] === NONE && (takesPart(objects.site[row]) || retained.has(row)));
    }

    text(row) {
        return this.texts[row] ?? '';
    }
    call(site) {
        return this.sites[site]?.call ?? 'an unknown call';
    }
    frame(site) {
        return headlineOf(this.sites[site]);
    }
    orEnd(time) {
        return time === NONE ? this.end : time;
    }

    /** When a command let go of what it holds, as far as is known. */
    over(command) {
        const {finished, synchronized} = this.commands;
        return this.cancellations.get(command) ??
            (finished[command] === NONE ? synchronized[command] : finished[command]);
    }

    /** When it started, or else the earliest time at which it may have. */
    begun(command) {
        const {started, time} = this.commands;
        return started[command] === NONE ? time[command] : started[command];
    }

    commandName(command) {
        const {kernel, site} = this.commands;
        return kernel[command] === NONE ? this.call(site[command]).replace('clEnqueue', '') :
                                          this.text(kernel[command]);
    }

    commandTitle(command) {
        const {queue, place} = this.commands;
        return `${this.commandName(command)} (queue ${this.queues.number[queue[command]]}, no. ${
            place[command]})`;
    }

    objectName(object) {
        const {kind, name, serial} = this.objects;
        if (this.queueOfObject.has(object))
            return `queue ${this.queues.number[this.queueOfObject.get(object)]}`;
        const quoted = name[object] === NONE ? '' : ` '${this.text(name[object])}'`;
        return `${this.text(kind[object])}${quoted} #${serial[object]}`;
    }

    /** The memory that is the object's own, and not a view of its parent's. */
    ownBytes(object) {
        const {bytes, parent} = this.objects;
        return bytes[parent[object]] > 0 ? 0 : bytes[object];
    }

    /** The total of `weightOf` over the live objects, after each time at which it changes. */
    liveSeries(weightOf) {
        const steps = [];
        for (let object = 0; object < this.objects.count; ++object) {
            const weight = weightOf(object);
            if (weight === 0) continue;
            steps.push([this.objects.time[object], weight]);
            if (this.lifetimes.deleted[object] !== NONE)
                steps.push([this.lifetimes.deleted[object], -weight]);
        }
        steps.sort((a, b) => a[0] - b[0]);
        let total = 0;
        return {
            times: Float64Array.from(steps, step => step[0]),
            totals: Float64Array.from(steps, step => total += step[1])
        };
    }
}
