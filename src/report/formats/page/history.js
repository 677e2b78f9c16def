// An object's reference history. A step is a call of the program's, or a hold that lasts `until` a time.

const CHANGE_WORDS = ['retained', 'released', '', '', 'set to complete', 'set to an error'];
const HOLD_WORDS = ['command ', 'the wait list of ', 'its own command '];

function changeSteps(process, object) {
    const {changes} = process;
    const steps = [];
    const openCallbacks = [];
    for (const row of rowsWhere(changes, row => changes.object[row] === object)) {
        const [time, site, what] = [changes.time[row], changes.site[row], changes.what[row]];
        if (what === Change.callbackSet) {
            steps.push({time, site, until: NONE, holder: () => ['a callback']});
            openCallbacks.push(steps.at(-1));
        } else if (what === Change.callbackReturned) {
            const open = openCallbacks.findIndex(step => step.site === site);
            if (open !== NONE) openCallbacks.splice(open, 1)[0].until = time;
        } else {
            steps.push({
                time,
                site,
                words: CHANGE_WORDS[what],
                references: what <= Change.released ? changes.references[row] : undefined
            });
        }
    }
    return steps;
}

/** A refused call leaves no other trace. */
function faultSteps(process, object) {
    return process.findings.filter(finding => finding.objects.includes(object) && finding.fault_time !== NONE)
        .map(finding => ({
                 time: process.start + finding.fault_time,
                 frame: headlineOf(finding.sites[0]),
                 words: `${finding.severity}[${finding.rule}]: ${finding.sites[0].action}`,
                 severity: finding.severity,
             }));
}

function stepsOf(process, object) {
    const {objects, commands, holds, queues, lifetimes} = process;
    const created = objects.time[object];
    const commandStep = (command, as) => {
        const [time, over] = [Math.max(commands.time[command], created), process.over(command)];
        return {
            time,
            site: commands.site[command],
            until: over === NONE ? NONE : Math.max(over, time),
            holder: () => [HOLD_WORDS[as], commandLink(process, command)]
        };
    };
    const childStep = child => ({
        time: objects.time[child],
        site: objects.site[child],
        until: lifetimes.deleted[child],
        holder: () => ['its child ', objectLink(process, child)]
    });
    return [
        {
            time: created,
            site: objects.site[object],
            words: `created by ${process.call(objects.site[object])}`,
            references: 1
        },
        ...changeSteps(process, object),
        ...rowsWhere(commands, row => queues.object[commands.queue[row]] === object)
            .map(row => commandStep(row, Hold.used)),
        ...rowsWhere(holds, row => holds.object[row] === object)
            .map(row => commandStep(holds.command[row], holds.as [row])),
        ...rowsWhere(objects, row => objects.parent[row] === object).map(childStep),
        ...faultSteps(process, object),
    ].sort((a, b) => a.time - b.time);
}

function endingOf(process, object, steps) {
    const [letGo, deleted] = [process.lifetimes.let_go[object], process.lifetimes.deleted[object]];
    const released = letGo === NONE ? '' : `The program let go of it at ${formatTime(letGo)}. `;
    if (deleted !== NONE) {
        const last = steps.findLast(step => step.until === deleted);
        if (deleted === letGo || !last) return [`Deleted at ${formatTime(deleted)}, by the last release.`];
        return [released, `Deleted at ${formatTime(deleted)}, when `, ...last.holder(), ' let go.'];
    }
    const references = steps.findLast(step => step.references !== undefined).references;
    const open = steps.filter(step => step.until === NONE);
    const holders = [];
    if (references > 0) holders.push([`the program (${counted(references, 'reference')})`]);
    if (open.length > 0) holders.push(open[0].holder());
    if (open.length > 1) holders.push([`${formatCount(open.length - 1)} more`]);
    return [
        released,
        process.cut === NONE ? 'Never deleted: still held by ' : 'At the recording\'s limit, still held by ',
        ...holders.flatMap((holder, index) => index > 0 ? [' and ', ...holder] : holder),
        '.',
    ];
}

function historyElement(process, object) {
    const {objects, lifetimes} = process;
    const steps = stepsOf(process, object);
    const born = objects.time[object];
    const share = time =>
        `${Math.min(100 * time / Math.max(process.orEnd(lifetimes.deleted[object]) - born, 1), 100)}%`;
    const rowAt = index => {
        const step = steps[index];
        // A call's bar lasts while the program then holds a reference.
        const until = step.holder ? step.until : step.references > 0 ? lifetimes.let_go[object] : step.time;
        const bar = element(step.holder ? 'div' : 'div.own');
        Object.assign(
            bar.style, {left: share(step.time - born), width: share(process.orEnd(until) - step.time)});
        return element(
            'tr', element('td.number', formatTime(step.time)),
            element(
                'td',
                step.holder ? ['held by ', ...step.holder()] :
                              element(step.severity ? `b.${step.severity}` : 'b', step.words)),
            element('td.number', String(step.references ?? '')),
            element('td.number', step.holder ? (until === NONE ? 'the end' : formatTime(until)) : ''),
            element('td', placeElement(step.frame ?? process.frame(step.site))),
            element('td', element('div.life', bar)));
    };
    const headings = [
        element('th.number', 'time'), element('th', 'what'), element('th.number', 'references'),
        element('th.number', 'until'), element('th', 'where'), element('th', 'in its life')
    ];
    const parent = objects.parent[object];
    return element(
        'section.history',
        element(
            'h2', process.objectName(object),
            objects.bytes[object] > 0 && `, ${formatBytes(objects.bytes[object])}`),
        element(
            'p.ending', endingOf(process, object, steps),
            parent !== NONE && element('span.faint', ' Its parent is ', objectLink(process, parent), '.')),
        longTable(headings, steps.length, rowAt));
}
