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

/** `onPick` gets the fragment of what was clicked. */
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
        canvas.classList.toggle('pointing', Boolean(hit?.fragment));
        if (!drag) return;
        const [right, down] = [event.clientX - drag.x, event.clientY - drag.y];
        drag = {x: event.clientX, y: event.clientY, distance: drag.distance + Math.hypot(right, down)};
        panByPixels(-right);
        scroller.scrollTop -= down;
    });
    addEventListener('pointerup', event => {
        const fragment = drag && drag.distance < NEAR && timeline.hit(...pointOf(event))?.fragment;
        if (fragment) onPick(fragment);
        drag = null;
    });
    addEventListener('pointercancel', () => drag = null);

    const actions = {
        '+': () => timeline.zoom(0.5),
        '=': () => timeline.zoom(0.5),
        '-': () => timeline.zoom(2),
        '0': () => timeline.showAll(),
        'ArrowLeft': () => timeline.pan(-0.2),
        'ArrowRight': () => timeline.pan(0.2),
        'Escape': () => location.hash = '',
    };
    addEventListener('keydown', event => {
        if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
        event.preventDefault();
        actions[event.key]();
    });
    byId('zoom-in').onclick = actions['+'];
    byId('zoom-out').onclick = actions['-'];
    byId('zoom-all').onclick = actions['0'];
}
