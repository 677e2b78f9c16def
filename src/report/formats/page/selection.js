// What the address's fragment chooses.

/** Reads a fragment such as "#finding=1&process=2&object=7". What does not exist is left out. */
function parseChoice(fragment, {findings, waits}, processes) {
    const words = new URLSearchParams(fragment.slice(1));
    const found = row => row === NONE ? undefined : row;
    const view = (words.get('view') ?? '').split('_').map(Number);
    const choice = {
        finding: findings[Number(words.get('finding')) - 1] ?? waits[Number(words.get('wait')) - 1],
        view: view.length === 2 && view.every(Number.isFinite) && view[0] < view[1] ? view : undefined,
    };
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
    const kept = [...new URLSearchParams(location.hash.slice(1))].filter(
        ([name]) => name === 'finding' || name === 'wait');
    return '#' + new URLSearchParams([...kept, ['process', process.index + 1], [word, value]]);
}

function withView(fragment, {view}) {
    const words = new URLSearchParams(fragment.slice(1));
    words.set('view', `${Math.round(view.begin)}_${Math.round(view.end)}`);
    return '#' + words;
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
