// Puts the page together. The address's fragment is its only state, so links and the back button work.

function showHeader({title, totals, caveats}) {
    document.title = `cleat: ${title || 'report'}`;
    Object.assign(byId('command'), {textContent: title, title});
    byId('totals').textContent = totals;
    byId('caveats').append(...caveats.map(caveat => element('li', caveat)));
}

/** `sharers` are the other commands under the pointer, if the choice was made by a click on the timeline. */
function followFragment(report, timeline, sharers) {
    const {processes} = timeline;
    const choice = timeline.choice = parseChoice(location.hash, report, processes);
    const marks = timeline.marks = marksFor(choice, processes);
    showChosenFinding(choice.finding);
    showDetails({...choice, sharers}, processes, marks);
    if (choice.view) {
        timeline.show(...choice.view);
    } else if (!sharers) {
        const focuses = [...marks.values()].map(each => each.focus()).filter(Boolean);
        const focus = focuses.find(each => each.process.index === choice.finding?.process) ?? focuses[0];
        if (focus) timeline.bringIntoView(focus);
    }
    timeline.draw();
}

/** Browsers limit how often the address may change, so this waits until the view rests. */
function keepViewInAddress(timeline) {
    let timer;
    timeline.onMove = () => {
        clearTimeout(timer);
        const before = location.hash;
        timer = setTimeout(() => {
            if (location.hash === before) history.replaceState(null, '', withView(before, timeline));
        }, 100);
    };
}

function openReport({report, processes}) {
    const hasRecording = processes.length > 0;
    showHeader(report);
    showFindings(report, hasRecording);
    byId('recording').hidden = !hasRecording;
    byId('no-recording').hidden = hasRecording;
    if (report.profile?.length > 0) showProfile(report.profile, hasRecording);
    if (!hasRecording) return null;

    const timeline = new Timeline(processes.map(process => new Process(process, report.findings)));
    keepViewInAddress(timeline);
    listenToGestures(timeline, (fragment, sharers) => {
        history.pushState(null, '', withView(fragment, timeline));
        followFragment(report, timeline, sharers);
    });
    addEventListener('hashchange', () => followFragment(report, timeline));
    // A link to where the page already is changes no address, but the view may have moved away.
    addEventListener('click', event => {
        if (event.target.closest('a')?.hash === location.hash) followFragment(report, timeline);
    });
    followFragment(report, timeline);
    return timeline;
}

const timeline = openReport(JSON.parse(byId('data').textContent));
