// The charts of --profile.

const SEGMENT_NAMES = {
    'running': 'running commands',
    'driver': 'in the driver',
    'host-computing': 'host computing',
    'blocking-call': 'blocking call',
    'unflushed-queue': 'unflushed queue',
    'build': 'build',
    'other-queue': 'another queue',
    'user-event': 'user event',
};

const formatShare = share => share < 0.005 ? '<1%' : `${Math.round(100 * share)}%`;

/** The style sheet colours it by its kind. */
function coloured(selector, kind, ...children) {
    const node = element(selector, ...children);
    node.dataset.kind = kind;
    return node;
}

function barElement(kind, share) {
    const bar = coloured('div.bar', kind);
    bar.style.width = `${100 * share}%`;
    return bar;
}

/** All of a device's time in one bar: busy, and then idle by cause. */
function deviceChart({busy, bars}) {
    const seconds = new Map(Object.entries(busy));
    for (const bar of bars) seconds.set(bar.kind, (seconds.get(bar.kind) ?? 0) + bar.seconds);
    const whole = [...seconds.values()].reduce((sum, part) => sum + part);
    if (whole === 0) return [];

    const segments = [...seconds].filter(([, part]) => part > 0).map(([kind, part]) => {
        const words = `${SEGMENT_NAMES[kind] ?? kind} ${formatShare(part / whole)}`;
        const bar =
            Object.assign(barElement(kind, part / whole), {title: `${words}, ${formatDuration(part * 1e9)}`});
        return {bar, key: coloured('span.key', kind, words)};
    });
    const stack = element('div.stack', segments.map(each => each.bar));
    stack.setAttribute('role', 'img');
    stack.setAttribute('aria-label', segments.map(each => each.bar.title).join('; '));
    return [stack, element('p.keys', segments.map(each => each.key))];
}

function chartElement(chart) {
    const {heading, bars, busy} = chart;
    const longest = bars[0]?.seconds || 1;
    const rowAt = index => {
        const {kind, seconds, share, time, amount, what, source} = bars[index];
        return element(
            'tr', element('td.track', time && barElement(kind, seconds / longest)),
            element('td.number', time), element('td.number', time && formatShare(share)),
            element('td.amount', amount),
            element('td.what', element('div', what), source && element('code.faint', source)));
    };
    return element(
        'article.chart', element('h2', heading), busy ? deviceChart(chart) : [],
        bars.length > 0 && longTable(['', '', '', '', ''].map(() => element('th')), bars.length, rowAt));
}

/** The profile and the timeline share their place, and the address says which is shown. */
function showProfile(charts, hasRecording) {
    byId('profile').append(...charts.map(chartElement));
    byId('views').hidden = !hasRecording;
    const follow = () => {
        const isShown = !hasRecording || ['', '#profile'].includes(location.hash);
        byId('profile').hidden = !isShown;
        byId('recording').classList.toggle('behind', isShown);
        byId('to-profile').classList.toggle('current', isShown);
        byId('to-timeline').classList.toggle('current', !isShown);
    };
    addEventListener('hashchange', follow);
    follow();
}
