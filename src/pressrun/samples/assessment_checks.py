"""The checks that the sample assessment applies to each part of a web shop. Their text is Markdown."""

from typing import NamedTuple

from pressrun.samples.screenshots import Element


class Check(NamedTuple):
    """One thing that the assessment looks for, with the text of its finding."""

    title: str
    category: str
    element: Element
    observed: str
    impact: str
    remedy: str


CHECKS = {
    "contrast": Check(
        "Text is too faint to read",
        "Accessibility",
        "text",
        "Supporting text is light grey on white, with a contrast of **2.8 to 1**.",
        "People with low vision, and anyone using a phone in daylight, miss prices and conditions.",
        "1. Raise the contrast of body text to at least **4.5 to 1**.\n"
        "2. Change the shared colour, not each page.\n"
        "3. Check the hover and error states too.",
    ),
    "label": Check(
        "A form field has no label",
        "Accessibility",
        "field",
        "The field's only name is its placeholder, which vanishes as soon as someone types.",
        "A screen reader announces only *edit text*, so its user has to guess what to enter.",
        'Give the field a visible label:\n\n```\n<label for="email">Email address</label>\n'
        '<input id="email" type="email" autocomplete="email">\n```',
    ),
    "keyboard": Check(
        "The menu cannot be opened by keyboard",
        "Accessibility",
        "menu",
        "The menu opens on hover alone. The Tab key passes over it.",
        "Customers who use a keyboard or a switch cannot reach the pages behind the menu.",
        "1. Make the trigger a `<button>` with `aria-expanded`.\n"
        "2. Open it with Enter and Space, and close it with Escape.\n"
        "3. Return the focus to the trigger afterwards.",
    ),
    "images": Check(
        "Images are far larger than shown",
        "Speed",
        "picture",
        "A photograph 4,000 pixels wide is sent to fill a space of 600.",
        "The page stays half empty for seconds on a mobile connection, and uses up data allowances.",
        "| Screen | Width to send | Budget |\n| --- | --: | --: |\n"
        "| Phone | 800 px | 80 kB |\n| Desktop | 1,200 px | 160 kB |",
    ),
    "shift": Check(
        "The layout jumps while loading",
        "Speed",
        "picture",
        "No room is kept for the picture, so everything below it moves when it arrives.",
        "People lose their place, or tap a control that has just moved under their finger.",
        "Keep the space free from the start:\n\n```\n.hero img { width: 100%; aspect-ratio: 3 / 2; }\n```",
    ),
    "scripts": Check(
        "Scripts hold up the first view",
        "Speed",
        "heading",
        "Nothing appears until six scripts have loaded. Four of them are not used here.",
        "A blank screen looks like a broken site, and some visitors leave before it fills.",
        "- Remove the scripts that this page does not use.\n"
        "- Load the others with `defer`.\n"
        "- Send the heading and first paragraph as plain HTML.",
    ),
    "errors": Check(
        "An error gives no way forward",
        "Usability",
        "field",
        "A rejected entry shows only *Invalid input*, at the top of the page.",
        "People cannot tell which field is wrong or why, so they repeat the mistake or give up.",
        "Put the message beside the field, and say what is expected:\n\n"
        "> ~~Invalid input~~ Enter a postcode, such as AB1 2CD.",
    ),
    "target": Check(
        "A button is too small to tap",
        "Usability",
        "button",
        "On a phone the main button is **18 pixels** high and touches the link below it.",
        "Taps land on the wrong control, most often for people with a tremor or on the move.",
        "- Make the button at least **44 pixels** high.\n- Leave 8 pixels between it and its neighbours.",
    ),
    "feedback": Check(
        "Nothing shows that a request is under way",
        "Usability",
        "button",
        "After a click, the page does not change until the server answers.",
        "People click again, which sends the request twice and leads to calls to support.",
        "1. Show progress on the button at once.\n"
        "2. Ignore further clicks until the answer arrives.\n"
        '3. Announce the result with `role="status"`.',
    ),
    "tracking": Check(
        "Tracking starts before consent",
        "Privacy",
        "heading",
        "Two analytics cookies are set before the visitor has answered the consent banner.",
        "The shop collects data that its own privacy notice says it does not collect.",
        "1. Load analytics only after consent.\n"
        "2. Make refusing as easy as accepting.\n"
        "3. Add a release test that lists the cookies of a first visit.",
    ),
    "address": Check(
        "Personal data appears in the address bar",
        "Privacy",
        "field",
        "The form puts the customer's email address in the URL, as `?email=`.",
        "URLs are kept in browser history and server logs, and are passed on when a link is shared.",
        "- Send the form with `POST`.\n- Remove the addresses already held in logs.",
    ),
    "optional": Check(
        "A form asks for more than it needs",
        "Privacy",
        "field",
        "A date of birth is required, although nothing on this journey uses it.",
        "Each needless question loses customers, and each stored answer has to be protected.",
        "- Remove the field, or make it optional and say why it is asked.\n- Delete the stored answers.",
    ),
}
