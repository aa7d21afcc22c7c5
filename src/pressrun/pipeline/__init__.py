"""The stages of an export, with no Temporal in them. In the order that an export passes through:

1. `plan` checks the request, works out its sections and stores its inputs.
2. `draw` draws the charts.
3. `render` turns a section into HTML, and `print` turns that into a PDF in the cache. `recall` spares
   a re-export the rendering of what has not changed.
4. `assemble` prints each document's contents and overlay, and `merge` writes its PDF.
5. `deliver` packs the PDFs of a split export, and writes the index.

Where items fail one by one, `item_faults` decides what is an item's own fault, `combined_items` leaves those
items out of a combined PDF, and `register` reads back what became of each. A mass run is planned in shards
(`sharding`), and `split_items` takes each batch of its items through stages 3 to 5.

`context`, `steps` and `outputs` serve them all: an attempt's inputs, the child processes that do the heavy
work, and what one stage leaves for the next.
"""
