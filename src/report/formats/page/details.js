// The panel under the timeline: the chosen command, object or finding, or else all objects.

const MOST_HISTORIES = 3;

function listed(nodes) {
    return nodes.flatMap((node, index) => index > 0 ? [', ', node] : [node]);
}

function commandElement(process, command) {
    const {commands, holds, waitLists} = process;
    const siteCell = site =>
        site === NONE ? [] : [`${process.call(site)} at `, placeElement(process.frame(site))];
    const stages =
        [
            ['enqueued', commands.time, 'never', siteCell(commands.site[command])],
            ['flushed', commands.flushed, 'never', siteCell(commands.flushed_at[command])],
            ['started', commands.started, 'unknown', []],
            [
                'finished', commands.finished, 'unknown',
                commands.started[command] === NONE ?
                    [] :
                    [`ran ${formatDuration(commands.finished[command] - commands.started[command])}`]
            ],
            [
                'known to the host', commands.synchronized, 'never',
                siteCell(commands.synchronized_at[command])
            ],
        ]
            .map(
                ([name, times, otherwise, more]) => element(
                    'tr', element('th', name),
                    element('td.number', times[command] === NONE ? otherwise : formatTime(times[command])),
                    element('td', more)));

    const own = rowsWhere(holds, row => holds.command[row] === command);
    const awaited = hold => holds.awaited[hold] === NONE ? objectLink(process, holds.object[hold]) :
                                                           commandLink(process, holds.awaited[hold]);
    const relations =
        [
            ['waits for', own.filter(hold => holds.as [hold] === Hold.waitList), awaited],
            [
                'awaited by', waitLists.filter(hold => holds.awaited[hold] === command),
                hold => commandLink(process, holds.command[hold])
            ],
            ['holds', own, hold => objectLink(process, holds.object[hold])],
        ].filter(([, rows]) => rows.length > 0)
            .map(([name, rows, linkTo]) => {
                const most = 50;
                const cell = element(
                    'td', listed(rows.slice(0, most).map(linkTo)),
                    rows.length > most && ` and ${formatCount(rows.length - most)} more`);
                return element('tr', element('th', name), Object.assign(cell, {colSpan: 2}));
            });
    return element(
        'section.command', element('h2', process.commandTitle(command)),
        sourceElement(process.frame(commands.site[command])),
        process.cancellations.has(command) &&
            element(
                'p.error',
                `Cancelled at ${
                    formatTime(
                        process.over(command))}: it waited for a user event that was set to an error.`),
        element('table', stages, relations), stackElement(process.sites[commands.site[command]], 'stack'));
}

function objectTable(process, rows, ...title) {
    const {objects, lifetimes} = process;
    const timeCell = time => element('td.number', time === NONE ? 'never' : formatTime(time));
    const headings = [
        element('th', 'object'),
        ...['created', 'last released', 'deleted'].map(name => element('th.number', name))
    ];
    const rowAt = index => {
        const row = rows[index];
        return element(
            'tr', element('td', objectLink(process, row)),
            [objects.time[row], lifetimes.let_go[row], lifetimes.deleted[row]].map(timeCell));
    };
    return element('section.like', element('h2', ...title), longTable(headings, rows.length, rowAt));
}

/** The objects that were made where `object` was. */
function likeObjectsElement(process, object) {
    const {site} = process.objects;
    const rows = rowsWhere(process.objects, row => site[row] === site[object]);
    return objectTable(
        process, rows, `${counted(rows.length, 'object')} from `, placeElement(process.frame(site[object])));
}

function foundObjectsElement(process, query) {
    const {objects} = process;
    const places =
        process.sites.map((_, site) => `${process.call(site)} ${formatPlace(process.frame(site))}`);
    const words = query.toLowerCase().split(/\s+/);
    const rows = rowsWhere(objects, row => {
        const text = `${process.objectName(row)} ${places[objects.site[row]]}`.toLowerCase();
        return words.every(word => text.includes(word));
    });
    return objectTable(process, rows, `${counted(rows.length, 'object')} found in ${process.name}`);
}

function searchableObjects(processes) {
    const results = element('div', processes.map(objectsElement));
    const search = Object.assign(element('input'), {
        type: 'search',
        placeholder: 'Search objects by kind, name, number or place',
        ariaLabel: 'Search objects'
    });
    search.oninput = () => {
        const query = search.value.trim();
        results.replaceChildren(...processes.map(
            process => query ? foundObjectsElement(process, query) : objectsElement(process)));
    };
    return [search, results];
}

function sharersElement(process, commands) {
    const rowAt = index => element('tr', element('td', commandLink(process, commands[index])));
    return element(
        'section.sharers',
        longTable(
            [element('th', `${counted(commands.length, 'command')} at this point`)], commands.length, rowAt));
}

function unsetEventsElement(process) {
    const events = [...new Set(process.stuckHolds.map(hold => process.holds.object[hold]))];
    return events.length > 0 &&
        element(
               'p.error.unset',
               'Never set: ', listed(events.slice(0, 50).map(object => objectLink(process, object))));
}

/** By the place that made them, with the unreleased first. */
function objectsElement(process) {
    const {objects, lifetimes} = process;
    const groups = [...groupRows(objects, row => objects.site[row]).values()]
                       .map(rows => ({rows, kept: rows.filter(row => lifetimes.let_go[row] === NONE).length}))
                       .sort((a, b) => b.kept - a.kept);
    const headings = [
        element('th', 'objects'), element('th', 'created at'),
        ...['bytes', process.cut === NONE ? 'not released' : 'held at the limit'].map(
            name => element('th.number', name))
    ];
    const rowAt = index => {
        const {rows, kept} = groups[index];
        const [first] = rows;
        const bytes = rows.reduce((sum, row) => sum + process.ownBytes(row), 0);
        const name = rows.length === 1 ? objectLink(process, first) :
                                         link(
                                             fragmentFor(process, 'like', objects.serial[first]),
                                             counted(rows.length, process.text(objects.kind[first])));
        return element(
            'tr', element('td', name), element('td', placeElement(process.frame(objects.site[first]))),
            element('td.number', bytes > 0 && formatBytes(bytes)),
            element('td.number.error', kept > 0 && formatCount(kept)));
    };
    return element(
        'section.objects', element('h2', `Objects of ${process.name}`),
        longTable(headings, groups.length, rowAt));
}

function findingDetails(finding, processes, marks) {
    const count = [...marks.values()].reduce((sum, each) => sum + each.markedCommands().length, 0);
    const summary = element(
        'p.marked', count > 0 ? `${counted(count, 'command')} marked` : 'No recorded command takes part');
    const process = processes.find(each => each.index === finding.process);
    if (!process) return [summary];
    if (finding.commands.length > 0)
        summary.append(
            '; the finding names ',
            ...listed(finding.commands.map(command => commandLink(process, command))));
    summary.append('.');
    if (finding.rule === 'waiting' || finding.rule === 'user-event-never-set')
        summary.append(unsetEventsElement(process) || '');
    if (finding.rule === 'leak') {
        const leaks = processes.filter(each => each.has(finding)).map(each => [each, each.leakedBy(finding)]);
        const tables = leaks.map(
            ([each, rows]) =>
                objectTable(each, rows, `${counted(rows.length, 'object')} not released by ${each.name}`));
        return [
            summary, ...tables, ...finding.objects.slice(0, 1).map(object => historyElement(process, object))
        ];
    }
    if (finding.objects.length === 0)
        return [summary, finding.commands.map(command => commandElement(process, command))].flat();
    return [
        summary, ...finding.objects.slice(0, MOST_HISTORIES).map(object => historyElement(process, object))
    ];
}

function detailsFor(choice, processes, marks) {
    const {finding, process, command, object, like, sharers = []} = choice;
    if (command !== undefined)
        return [
            commandElement(process, command),
            ...(sharers.length > 1 ? [sharersElement(process, sharers)] : [])
        ];
    if (object !== undefined) return [historyElement(process, object)];
    if (like !== undefined) return [likeObjectsElement(process, like)];
    return finding ? findingDetails(finding, processes, marks) : null;
}

function showDetails(choice, processes, marks) {
    const sections = detailsFor(choice, processes, marks);
    const lead = sections ?
        element('nav', link('#', 'All objects')) :
        element('p.faint', 'Choose a finding, a command or an object. The wheel zooms, and dragging moves.');
    byId('details').replaceChildren(lead, ...(sections ?? searchableObjects(processes)));
    byId('details').scrollTop = 0;
}
