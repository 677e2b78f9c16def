// What the address's fragment chooses, and what that marks on the timeline.

const Mark = {
    related: 1,
    named: 2
};

/** Reads a fragment such as "#finding=1&process=2&object=7". What does not exist is left out. */
function parseChoice(fragment, findings, processes) {
    const words = new URLSearchParams(fragment.slice(1));
    const found = row => row === NONE ? undefined : row;
    const choice = {finding: findings[Number(words.get('finding')) - 1]};
    const process =
        words.has('process') ? processes.find(each => each.index === words.get('process') - 1) : processes[0];
    if (!process) return choice;

    const {objects, commands, queues} = process;
    const objectNamed = word =>
        words.has(word) ? found(objects.serial.indexOf(Number(words.get(word)))) : undefined;
    const [queue, place] = (words.get('command') ?? '').split('.').map(Number);
    const command = found(commands.place.findIndex(
        (each, row) => each === place && queues.number[commands.queue[row]] === queue));
    return {...choice, process, object: objectNamed('object'), like: objectNamed('like'), command};
}

/** Keeps the chosen finding. */
function fragmentFor(process, word, value) {
    const finding = new URLSearchParams(location.hash.slice(1)).get('finding');
    return '#' + new URLSearchParams({...(finding && {finding}), process: process.index + 1, [word]: value});
}

function objectFragment(process, object) {
    return fragmentFor(process, 'object', process.objects.serial[object]);
}

function commandFragment(process, command) {
    const {queue, place} = process.commands;
    return fragmentFor(process, 'command', `${process.queues.number[queue[command]]}.${place[command]}`);
}

const objectLink = (process, object) => link(objectFragment(process, object), process.objectName(object));
const commandLink = (process, command) =>
    link(commandFragment(process, command), process.commandTitle(command));

/** What is marked in one process: commands, spans, and pins for calls on objects. */
class Marks {
    constructor(process) {
        this.process = process;
        this.commands = new Uint8Array(process.commands.count);
        this.spans = new Set();
        this.pins = [];
        /** Not marked, but in view, so that the arrows to them are whole. */
        this.dependents = [];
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
        const {sites, commands, spans, objects, holds, waitLists, lifetimes, index} = this.process;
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
            const leaked =
                rowsWhere(objects, row => takesPart(objects.site[row]) && lifetimes.let_go[row] === NONE);
            this.markHolders(new Set(leaked), Mark.named, false);
            for (const object of leaked)
                this.pins.push({time: objects.time[object], thread: objects.thread[object], label: ''});
            return;
        }
        for (const command of rowsWhere(commands, row => takesPart(commands.site[row])))
            this.mark(command, Mark.related);
        this.spans = new Set(rowsWhere(spans, row => takesPart(spans.site[row])));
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
        const times = this.pins.map(pin => pin.time);
        for (const command of commands)
            times.push(process.commands.time[command], process.orEnd(process.over(command)));
        if (times.length === 0) {
            for (const span of this.spans)
                times.push(process.spans.time[span], process.orEnd(process.spans.end[span]));
        }
        if (times.length === 0) return null;
        return {
            process,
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
        all.get(choice.process).pinCalls(choice.object, () => true);
    } else if (choice.finding) {
        for (const marks of all.values()) marks.markFinding(choice.finding);
    }
    return all;
}
