// The list of findings.

function sourceElement(frame) {
    return frame?.source ? element('code.source', frame.source) : null;
}

function stackElement(site, title) {
    if (!site || site.stack.length === 0) return element('span', title);
    const frames = site.stack.map(frame => element(frame.own ? 'li' : 'li.faint', placeElement(frame)));
    return element('details', element('summary', title), element('ol', frames));
}

function siteElement(site, index) {
    const frame = headlineOf(site);
    return element(
        index === 0 ? 'div.site' : 'div.site.more', placeElement(frame), sourceElement(frame),
        element('div.more', stackElement(site, site.action)));
}

function frequencyOf(finding) {
    const parts = [];
    if (finding.count > 1 && !finding.message.startsWith(`${finding.count} `))
        parts.push(`${formatCount(finding.count)} times`);
    const processes = finding.pids.length + (finding.unlisted_processes ?? 0);
    if (processes > 1) parts.push(`in ${processes} processes`);
    return parts.length > 0 ? `seen ${parts.join(' ')}` : '';
}

function cardElement(finding, fragment, rule, severity, ...body) {
    const heading = link(fragment, element(`span.rule.${severity}`, rule), finding.message);
    finding.card =
        element('article.finding', element('h2', heading), finding.sites.map(siteElement), ...body);
    finding.card.onclick = event => {
        if (!event.target.closest('a, details') && getSelection().isCollapsed) heading.click();
    };
    return finding.card;
}

function findingElement(finding, index) {
    const rule = `${finding.severity}[${finding.rule}]${finding.known ? ', in the baseline' : ''}`;
    const frequency = frequencyOf(finding);
    return cardElement(
        finding, `#finding=${index + 1}`, rule, finding.severity,
        finding.note && element('p.more', finding.note),
        finding.detail.length > 0 && element('code.detail.more', finding.detail.join('\n')),
        frequency && element('p.faint', frequency),
        finding.whose && element('p.faint.whose', `in ${finding.whose}`),
        element('p.fix.more', element('b', 'fix: '), finding.fix));
}

const waitElement = (wait, index) => cardElement(wait, `#wait=${index + 1}`, 'waiting', 'warning');

/** Without a timeline there is nothing to choose a finding for, so all are shown whole. */
function showFindings({findings, waits}, canChoose) {
    const cards = findings.map(findingElement);
    if (canChoose) cards.forEach((card, index) => card.id = `finding-${index + 1}`);
    const isEmpty = findings.length + waits.length === 0;
    byId('findings').classList.toggle('empty', isEmpty);
    byId('findings')
        .append(element('div', cards, waits.map(waitElement), isEmpty && element('p.faint', 'No findings.')));
}

function showChosenFinding(finding) {
    document.querySelector('.finding.chosen')?.classList.remove('chosen');
    const card = finding?.card;
    card?.classList.add('chosen');
    card?.scrollIntoView({block: 'nearest'});
}
