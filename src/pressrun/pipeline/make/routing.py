"""Works out, while an item is made, all that its delivery will need. So what is released is what was made."""

import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby

import msgspec

from pressrun.errors import Fault, NotFound, ReportError
from pressrun.pipeline.context import AttemptContext, load_inputs
from pressrun.pipeline.printing.render import layout_of
from pressrun.reports.channels.messages import Message, NoAddress, render_message
from pressrun.reports.channels.paper import Size, render_overlay
from pressrun.reports.channels.routing import SortValue, route
from pressrun.reports.channels.spec import Channel, EmailChannel, PrintChannel
from pressrun.reports.pages.layout import PrintedSection
from pressrun.store.base import Store
from pressrun.store.checksums import damaged, from_msgpack
from pressrun.store.items import DEFAULT_CHANNEL, Delivery, ItemFile, ItemRecord


class Envelope(msgspec.Struct, frozen=True, omit_defaults=True):
    """What goes with an item's PDF. It covers every channel, since `send` may later choose any of them."""

    messages: dict[str, Message | NoAddress] = {}
    # These are for print channels. The first has each of them, and the second says why one cannot take it.
    sort: dict[str, list[SortValue]] = {}
    unprintable: dict[str, str] = {}
    sizes: list[Size] = []
    # Without this, a print file takes the pages from the item's PDF.
    kept_pages: ItemFile | None = None


@dataclass(frozen=True)
class Routing:
    """The channels that take an item."""

    channels: tuple[str, ...] = (DEFAULT_CHANNEL,)
    envelope: Envelope | None = None
    warnings: list[Fault] = field(default_factory=list)
    # Without `deliver`, a fault in a channel is kept for a later release, and does not fail the item.
    unroutable: Fault | None = None
    # The print channels with an overlay that it takes, or that `otherwise` may lead it to.
    overlaid: tuple[str, ...] = ()
    keeps_pages: bool = False
    unaddressed: dict[str, Delivery] = field(default_factory=dict)


_DECODER = msgspec.msgpack.Decoder(Envelope)


def route_item(context: AttemptContext, document: int, printed: Mapping[int, PrintedSection]) -> Routing:
    inputs = load_inputs(context)
    if not inputs.definition.channels:
        return Routing()
    try:
        routing = _route(context, document, printed)
    except ReportError as error:
        if inputs.plan.delivers:
            raise
        return Routing((), unroutable=error.fault)
    return routing if inputs.plan.delivers else replace(routing, warnings=[], overlaid=())


def _route(context: AttemptContext, document: int, printed: Mapping[int, PrintedSection]) -> Routing:
    inputs = load_inputs(context)
    plan, channels = inputs.plan, inputs.definition.channels
    position = next(at for at in plan.documents[document].sections if plan.sections[at].index)
    section, found = plan.sections[position], route(inputs.renderer, plan.sections[position])
    # The list grows as it is walked, with each channel that `otherwise` may lead to.
    for name in (reached := [*found.channels]):
        if isinstance(channel := channels[name], EmailChannel) and channel.otherwise:
            reached.append(channel.otherwise)
    messages: dict[str, Message | NoAddress] = {}
    warnings: list[Fault] = []
    for name in (name for name, channel in channels.items() if isinstance(channel, EmailChannel)):
        try:
            messages[name], own = render_message(inputs.renderer, section, name)
            plan.judge(own := list(map(section.locate, own)), position)
        except ReportError as error:
            if name in reached:
                raise
            messages[name] = NoAddress(f"its message could not be made: {error}")
        else:
            warnings += own if name in reached else []
    sizes = layout_of(context, document, printed).sizes() if found.sort else []
    overlaid = [name for name, each in channels.items() if isinstance(each, PrintChannel) and each.overlay]
    unprintable: dict[str, str] = {}
    for name in overlaid:
        # Its real sequence number is known only once the files are sorted, which is too late to fail it.
        names = inputs.renderer.names(section) | {"sequence": section.index}
        try:
            plan.judge(own := render_overlay(inputs.renderer, name, section, names, sizes)[1])
        except ReportError as error:
            if name in reached:
                raise
            unprintable[name] = str(error)
        else:
            warnings += own if name in reached else []
    envelope = Envelope(messages, found.sort, unprintable, sizes)
    # Reading pages back is ten times as slow as merging them, and a sealed PDF does not give them back.
    is_sealed = inputs.definition.password or inputs.definition.sign or inputs.definition.attachments
    taken, unaddressed = _refuse_unaddressed(found.channels, channels, messages if plan.delivers else {})
    keeps_pages = any(is_sealed or name in taken for name in found.sort)
    overlaid = [name for name in overlaid if name in reached]
    return Routing(tuple(taken), envelope, warnings, None, tuple(overlaid), keeps_pages, unaddressed)


def _refuse_unaddressed(
    names: Iterable[str], channels: Mapping[str, Channel], messages: Mapping[str, Message | NoAddress]
) -> tuple[list[str], dict[str, Delivery]]:
    """Adds each `otherwise` that steps in, so that a held run counts its items where they will go."""
    taken, refusals = [*names], {}
    for name in taken:
        channel, message = channels[name], messages.get(name)
        if isinstance(channel, EmailChannel) and isinstance(message, NoAddress):
            refusals[name] = Delivery("refused", time.time(), message.detail)
            if channel.otherwise and channel.otherwise not in taken:
                taken.append(channel.otherwise)
    return taken, refusals


def load_envelope(store: Store, item: ItemRecord) -> Envelope:
    return next(load_envelopes(store, [item]))


def load_envelopes(store: Store, items: Iterable[ItemRecord]) -> Iterator[Envelope]:
    """Neighbours in one pack take one request."""
    for pack, neighbours in groupby(
        items, lambda item: item.file.pack if item.file and item.envelope else ""
    ):
        spans = [item.envelope or (0, 0) for item in neighbours]
        if not pack:
            yield from (Envelope() for _ in spans)
            continue
        first = min(spans)[0]
        try:
            content = b"".join(store.read(pack, first, max(spans)[1]))
        except NotFound:
            raise damaged(pack) from None
        yield from (
            from_msgpack(pack, content[start - first : stop - first], _DECODER) for start, stop in spans
        )
