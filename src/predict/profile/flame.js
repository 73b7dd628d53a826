// Draws the flame graph of the data that flame.c wrote. Names enter the page only as text.
"use strict";

const ROW_PIXELS = 22;
const NARROWEST = 0.001; // of the graph's width
const NARROWEST_NAMED = 0.02;

const element = (id) => document.getElementById(id);
const data = JSON.parse(element("profile").textContent);
const percent = (share) => `${(100 * share).toFixed(share < 0.01 ? 2 : 1)}%`;

// Each comes after its parent. Children lie by name, so that two profiles can be compared.
function layOut() {
    const all = data.nodes.map(([, number, share]) => {
        const [name, file, role] = data.functions[number];
        return { number, name, file, role, share, start: 0, depth: 0, children: [] };
    });
    data.nodes.forEach(([parent], index) => {
        if (index > 0) {
            all[index].parent = all[parent];
            all[parent].children.push(all[index]);
        }
    });
    for (const node of all) {
        node.children.sort((one, other) => (one.name > other.name) - (one.name < other.name));
        let start = node.start;
        for (const child of node.children) {
            child.start = start;
            child.depth = node.depth + 1;
            start += child.share;
        }
    }
    return all;
}

const nodes = layOut();
const root = nodes[0];
let focused = root;

function boxOf(node, isCaller) {
    const box = document.createElement("div");
    const width = isCaller ? 1 : node.share / focused.share;
    box.node = node;
    box.className = `${node.isFound ? "match" : node.role}${isCaller ? " caller" : ""}`;
    box.style.left = `${isCaller ? 0 : (100 * (node.start - focused.start)) / focused.share}%`;
    box.style.width = `${100 * width}%`;
    box.style.bottom = `${node.depth * ROW_PIXELS}px`;
    box.textContent = width < NARROWEST_NAMED ? "" : node.name;
    return box;
}

function draw() {
    const boxes = document.createDocumentFragment();
    for (let caller = focused.parent; caller; caller = caller.parent) {
        boxes.append(boxOf(caller, true));
    }
    const visible = [focused];
    for (const node of visible) {
        boxes.append(boxOf(node, false));
        visible.push(...node.children.filter((child) => child.share >= NARROWEST * focused.share));
    }
    element("graph").style.height = `${(visible.at(-1).depth + 1) * ROW_PIXELS}px`;
    element("graph").replaceChildren(boxes);
    element("reset").disabled = focused === root;
}

function describe(node) {
    const ofFocus = node.depth > focused.depth && focused !== root;
    element("detail").textContent =
        `${node.name}${node.file ? ` (${node.file})` : ""}: ${percent(node.share)} of the run` +
        (ofFocus ? `, ${percent(node.share / focused.share)} of ${focused.name}` : "");
}

function zoom(node) {
    focused = node;
    draw();
    describe(node);
    const view = element("view");
    view.scrollTop = view.scrollHeight - view.clientHeight - (node.depth - 2) * ROW_PIXELS;
}

// A match under another adds nothing to the share. Null ends the search.
function find(matches) {
    let share = 0;
    for (const node of nodes.slice(1)) {
        node.isFound = Boolean(matches?.(node));
        node.isCounted = node.isFound || node.parent.isCounted;
        share += node.isFound && !node.parent.isCounted ? node.share : 0;
    }
    const words = share > 0 ? `${percent(share)} of the run` : "not in the graph";
    element("found").textContent = matches ? words : "";
    draw();
}

function search(text) {
    const wanted = text.trim().toLowerCase();
    find(wanted ? (node) => node.name.toLowerCase().includes(wanted) : null);
}

function findCandidate(row) {
    element("search").value = row.cells[0].textContent;
    zoom(root);
    find((node) => node.number === Number(row.dataset.function));
    element("tools").scrollIntoView({ block: "nearest" });
}

element("graph").onclick = ({ target }) => target.node && zoom(target.node);
element("graph").onmouseover = ({ target }) => describe(target.node ?? focused);
element("graph").onmouseleave = () => describe(focused);
element("reset").onclick = () => zoom(root);
element("search").oninput = ({ target }) => search(target.value);
document.onkeydown = ({ key }) => {
    if (key === "Escape") {
        element("search").value = "";
        search("");
        zoom(root);
    }
};
for (const row of document.querySelectorAll("tr[data-function]")) {
    row.onclick = () => findCandidate(row);
    row.onkeydown = ({ key }) => key === "Enter" && findCandidate(row);
}
zoom(root);
