"""From printed sections to one PDF that reads as one document.

`examine` turns each PDF into a payload, with `reading/`. `merge` joins the payloads, with `fonts/` and
`writing/`. `parts` is what callers hand to both and get back, and loads no PDF library.
"""
