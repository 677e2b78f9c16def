// Mouse, touch and keys on the timeline.

function showTooltip(hit, event) {
    const tooltip = byId('tooltip');
    tooltip.hidden = !hit;
    if (!hit) return;
    tooltip.textContent = hit.text;
    tooltip.style.left = '0';
    tooltip.style.left = `${Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 8)}px`;
    tooltip.style.top = `${event.clientY + 16}px`;
}

/** The command after or before the chosen one on its queue; with none chosen, the first in view. */
function neighbourFragment(timeline, step) {
    const {process = timeline.processes[0], command} = timeline.choice;
    const {queue} = process.commands;
    const rows = rowsWhere(
        process.commands,
        row => command === undefined ? process.orEnd(process.over(row)) >= timeline.view.begin :
                                       queue[row] === queue[command]);
    const next = command === undefined ? rows[0] : rows[rows.indexOf(command) + step];
    return next === undefined ? location.hash : commandFragment(process, next);
}

/** `onPick` gets the fragment of what was clicked, and all commands that are there. */
function listenToGestures(timeline, onPick) {
    const {canvas, scroller} = timeline;
    const pointOf = event => {
        const box = canvas.getBoundingClientRect();
        return [event.clientX - box.left, event.clientY - box.top];
    };
    const panByPixels = pixels => timeline.pan(pixels / (canvas.clientWidth - GUTTER));

    // Over the labels, the wheel scrolls as it does anywhere.
    canvas.addEventListener('wheel', event => {
        const [x] = pointOf(event);
        if (x < GUTTER) return;
        event.preventDefault();
        const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
        if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
            panByPixels((event.deltaX || event.deltaY) * pixels);
        } else {
            timeline.zoom(Math.exp(event.deltaY * pixels / 300), timeline.painter.time(x));
        }
    }, {passive: false});

    let drag = null;
    canvas.addEventListener('pointerdown', event => {
        if (event.button === 0) drag = {x: event.clientX, y: event.clientY, distance: 0};
    });
    addEventListener('pointermove', event => {
        const hit = !drag && event.target === canvas ? timeline.hit(...pointOf(event)) : undefined;
        showTooltip(hit, event);
        canvas.classList.toggle('pointing', Boolean(hit?.commands));
        if (!drag) return;
        const [right, down] = [event.clientX - drag.x, event.clientY - drag.y];
        drag = {x: event.clientX, y: event.clientY, distance: drag.distance + Math.hypot(right, down)};
        panByPixels(-right);
        scroller.scrollTop -= down;
    });
    addEventListener('pointerup', event => {
        const hit = drag && drag.distance < NEAR && timeline.hit(...pointOf(event));
        if (hit?.commands) {
            const {process, commands} = hit;
            const last =
                timeline.choice.process === process ? commands.indexOf(timeline.choice.command) : NONE;
            onPick(commandFragment(process, commands[(last + 1) % commands.length]), commands);
        }
        drag = null;
    });
    addEventListener('pointercancel', () => drag = null);

    // With the whole run in view there is nowhere to pan to.
    const move = (event, step) => {
        if (event.shiftKey || timeline.showsAll()) {
            location.hash = neighbourFragment(timeline, step);
        } else {
            timeline.pan(0.2 * step);
        }
    };
    const actions = {
        '+': () => timeline.zoom(0.5),
        '=': () => timeline.zoom(0.5),
        '-': () => timeline.zoom(2),
        '0': () => timeline.showAll(),
        'ArrowLeft': event => move(event, -1),
        'ArrowRight': event => move(event, 1),
        'ArrowUp': () => scroller.scrollTop -= 40,
        'ArrowDown': () => scroller.scrollTop += 40,
        'Escape': () => location.hash = '',
    };
    addEventListener('keydown', event => {
        if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
        const scrollsPanel = ['ArrowUp', 'ArrowDown'].includes(event.key) && event.target !== canvas;
        if (scrollsPanel || event.target instanceof HTMLInputElement) return;
        event.preventDefault();
        actions[event.key](event);
    });
    byId('zoom-in').onclick = actions['+'];
    byId('zoom-out').onclick = actions['-'];
    byId('zoom-all').onclick = actions['0'];
}
