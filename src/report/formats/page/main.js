// Puts the page together. The address's fragment is its only state, so links and the back button work.

function showHeader({command, totals, caveats}) {
    const [program = '', ...words] = command;
    document.title = `cleat: ${fileName(program) || 'report'}`;
    byId('command').textContent = [fileName(program), ...words].join(' ');
    byId('totals').textContent = totals;
    byId('caveats').append(...caveats.map(caveat => element('li', caveat)));
}

function followFragment(findings, timeline, movesView) {
    const {processes} = timeline;
    const choice = parseChoice(location.hash, findings, processes);
    const marks = timeline.marks = marksFor(choice, processes);
    showChosenFinding(findings.indexOf(choice.finding));
    showDetails(choice, processes, marks);
    if (movesView) {
        const focuses = [...marks.values()].map(each => each.focus()).filter(Boolean);
        const focus = focuses.find(each => each.process.index === choice.finding?.process) ?? focuses[0];
        if (focus) timeline.bringIntoView(focus);
    }
    timeline.draw();
}

function openReport({report, processes}) {
    const hasRecording = processes.length > 0;
    showHeader(report);
    showFindings(report, hasRecording);
    byId('recording').hidden = !hasRecording;
    byId('no-recording').hidden = hasRecording;
    if (!hasRecording) return null;

    const timeline = new Timeline(processes.map(process => new Process(process)));
    // What was clicked on the timeline is in view already.
    listenToGestures(timeline, fragment => {
        history.pushState(null, '', fragment);
        followFragment(report.findings, timeline, false);
    });
    addEventListener('hashchange', () => followFragment(report.findings, timeline, true));
    followFragment(report.findings, timeline, true);
    return timeline;
}

const timeline = openReport(JSON.parse(byId('data').textContent));
