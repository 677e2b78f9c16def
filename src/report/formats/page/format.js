// Elements and words. The program's text enters the page only as text nodes.

const NONE = -1;

const byId = id => document.getElementById(id);

/** `selector` is a tag with any classes, as in "td.number". Children that are null or false are left out. */
function element(selector, ...children) {
    const [tag, ...classes] = selector.split('.');
    const node = document.createElement(tag);
    if (classes.length > 0) node.className = classes.join(' ');
    for (const child of children.flat()) {
        if (child !== null && child !== false) node.append(child);
    }
    return node;
}

function link(href, ...children) {
    return Object.assign(element('a', ...children), {href});
}

/** A table that shows only its first and last rows until more are asked for. */
function longTable(headings, count, rowAt) {
    const [atEachEnd, atEachClick] = [40, 500];
    const rows = (first, end) => Array.from({length: end - first}, (_, i) => rowAt(first + i));
    const body = element('tbody');
    let shown = count > 3 * atEachEnd ? atEachEnd : count;
    body.append(...rows(0, shown));
    if (shown < count) {
        const tail = count - atEachEnd;
        const button = element('button', `${formatCount(tail - shown)} more…`);
        const gap = element('tr', Object.assign(element('td', button), {colSpan: headings.length}));
        button.onclick = () => {
            const end = Math.min(shown + atEachClick, tail);
            gap.before(...rows(shown, end));
            shown = end;
            button.textContent = `${formatCount(tail - shown)} more…`;
            if (shown === tail) gap.remove();
        };
        body.append(gap, ...rows(tail, count));
    }
    return element('table', element('thead', element('tr', headings)), body);
}

const formatCount = count => count.toLocaleString('en');

function counted(count, noun) {
    return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** With as many digits as tell times apart that differ by `step` nanoseconds. */
function formatTime(time, step = 1000) {
    const digits = Math.min(Math.max(Math.ceil(6 - Math.log10(step)), 0), 6);
    time -= time % 10 ** (6 - digits);
    return `${(time / 1e6).toLocaleString('en', {
        minimumFractionDigits: digits,
        maximumFractionDigits: digits
    })} ms`;
}

function inLargestUnit(amount, base, units) {
    const power =
        Math.min(Math.floor(Math.log(Math.max(amount, 1)) / Math.log(base) + 1e-9), units.length - 1);
    return `${Number((amount / base ** power).toPrecision(3))} ${units[power]}`;
}

const formatDuration = duration => inLargestUnit(duration, 1000, ['ns', 'µs', 'ms', 's']);
const formatBytes = bytes => inLargestUnit(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);
const fileName = path => path.slice(path.lastIndexOf('/') + 1);

function headlineOf(site) {
    return site?.stack.find(frame => frame.own) ?? site?.stack[0];
}

function formatPlace(frame) {
    if (!frame) return 'an unknown place';
    const where = frame.line ? `${fileName(frame.file ?? '')}:${frame.line}` :
                               `${frame.module ?? ''}+0x${frame.offset.toString(16)}`;
    return frame.function ? `${where} in ${frame.function}` : where;
}

/** The short place, with the whole path and the source line for the pointer to bring up. */
function placeElement(frame) {
    const title = [frame?.file, frame?.source].filter(Boolean).join('\n');
    return Object.assign(element('code.place', formatPlace(frame)), {title});
}
