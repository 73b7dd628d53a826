// Uses the flame graph as a person would, and leaves what it saw in the page's title.
{
    const seen = {};
    const get = (id) => document.getElementById(id);
    const boxes = () => [...get("graph").children];
    const box = (name) => boxes().find((one) => one.textContent === name);
    const look = (step) => {
        const whole = get("graph").getBoundingClientRect();
        const places = boxes().map((one) => {
            const { left, width, bottom } = one.getBoundingClientRect();
            const percent = (pixels) => Math.round((100 * pixels) / whole.width);
            const row = Math.round((whole.bottom - bottom) / 22);
            return [one.textContent, [percent(left - whole.left), percent(width), row]];
        });
        seen[step] = {
            boxes: Object.fromEntries(places),
            marked: boxes().filter((one) => one.matches(".match")).map((one) => one.textContent),
            detail: get("detail").textContent,
            found: get("found").textContent,
        };
    };
    look("start");
    box("solve").click();
    box("flux").dispatchEvent(new MouseEvent("mouseover", { bubbles: true }));
    look("zoomed");
    get("reset").click();
    look("reset");
    get("search").value = "L";
    get("search").dispatchEvent(new Event("input"));
    look("searched");
    document.querySelectorAll("tr[data-function]")[1].click();
    look("chosen");
    box("flux").click();
    document.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape" }));
    look("escaped");
    seen.cells = [...document.querySelectorAll("td:first-child, h1")].map((one) => one.textContent);
    seen.tags = [...new Set([...document.querySelectorAll("*")].map((one) => one.localName))];
    document.title = encodeURIComponent(JSON.stringify(seen));
}
