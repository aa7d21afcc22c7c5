"""From a Vega-Lite spec and its rows to SVG."""
