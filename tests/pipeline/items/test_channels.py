"""Each item goes by its own channel, and nobody gets a message twice unless a person asks."""

import email
import email.policy

import pytest

from pressrun.errors import Conflict, InvalidInput
from tests.support.deployments import content_of, ended
from tests.support.metrics import values_of
from tests.support.programs import run
from tests.support.relay import HANG_UP
from tests.support.statements import accounts, as_lines, files_in, rows, write_bills
from tests.support.waiting import until

CHANNELS = """
[channel.email]
type = "email"
when = "item.by == 'email'"
to = "{{ item.email }}"
from = "bills@example.org"
subject = "Bill {{ item.number }}"
text = "mail.txt"
otherwise = "counter"

[channel.counter]
type = "files"
when = "item.by == 'counter'"

[channel.archive]
type = "files"
"""
SENT = {"split": True, "deliver": {"email": "relay", "counter": "out", "archive": "out"}}


@pytest.fixture(autouse=True)
def _report(deployment):
    write_bills(deployment.reports / "routed", after=CHANNELS, files={"mail.txt": "Dear {{ item.name }}"})


def customers(count, **options):
    return [
        each | {"by": "email", "email": f"{each['number']}@example.org"}
        for each in accounts(count, **options)
    ]


async def states(job, channel="email"):
    return [item.deliveries and item.deliveries[channel].state for item in await job.items()]


def recipients(relay):
    return sorted(mail.recipients[0].partition("@")[0] for mail in relay.mails)


async def test_each_item_goes_by_its_channel_and_trouble_costs_only_its_item(deployment, relay, places):
    elements = customers(7)
    elements[0]["by"], elements[1]["email"] = "counter", "no address"
    answers = {("RCPT", "AC3"): "550 No such user", ("RCPT", "AC4"): "451 Later", ("DOT", "AC5"): HANG_UP}
    relay.answer = lambda stage, address: answers.pop((stage, address[:3]), None)

    job = await deployment.press.start("routed", items=elements, **SENT)
    status = await job.wait()

    assert recipients(relay) == ["AC4", "AC5", "AC6", "AC7"]
    for mail in relay.mails:
        index = int(mail.recipients[0][2])
        [attachment] = mail.message.iter_attachments()
        assert attachment.get_content() == await content_of(job, index)
        assert mail.message.get_body().get_content().strip() == f"Dear Holder{index}"
    counts = status.delivery.channels["email"]
    assert (counts.pending, counts.sent, counts.refused, counts.unknown) == (0, 3, 2, 1)
    assert (status.delivery.state, status.delivery.unresolved) == ("finished", 1)
    refused = await job.items(channel="email", delivery="refused")
    assert [item.key for item in refused] == ["AC2", "AC3"]
    assert "No such user" in refused[1].deliveries["email"].detail
    counter = files_in(places / "out" / job.id / "counter")
    assert counter.keys() == {"AC1.pdf", "AC2.pdf", "AC3.pdf", "index.csv"}
    assert len(rows(counter["index.csv"])) == 4
    assert len(files_in(places / "out" / job.id / "archive")) == 8


async def test_a_held_run_counts_an_item_with_no_address_where_it_will_go(deployment, http, relay, places):
    elements = customers(3)
    elements[0]["email"] = elements[1]["email"] = ""

    async def refusals_counted():
        return sum(await values_of(http, "pressrun_deliveries_total", outcome="refused", report="routed"))

    before = await refusals_counted()
    job = await deployment.press.start("routed", items=elements, hold=True, **SENT)

    async def counts():
        channels = (await job.wait()).delivery.channels
        return channels["email"].pending, channels["email"].refused, channels["counter"].pending

    assert await counts() == (1, 2, 2)
    assert await refusals_counted() == before + 2
    refused = await job.items(channel="email", delivery="refused")
    assert ["no valid address" in item.deliveries["email"].detail for item in refused] == [True, True]
    await job.reissue({"AC1": customers(1)[0]})
    assert await counts() == (2, 1, 1)

    await job.release()
    status = await job.wait_until_delivered()

    assert (recipients(relay), status.delivery.unresolved) == (["AC1", "AC3"], 0)
    assert files_in(places / "out" / job.id / "counter").keys() == {"AC2.pdf", "index.csv"}


async def test_an_item_with_no_address_is_corrected_by_the_retry_of_a_failed_run(deployment, relay):
    elements = [customers(1)[0] | {"email": ""}]
    job = await deployment.press.start("routed", items=elements, expect={"items": 2}, **SENT)
    assert (await ended(job)).state == "failed"

    await job.retry(keys={"AC1": customers(1)[0]}, expect={"items": 1})
    status = await job.wait()

    assert (recipients(relay), status.delivery.refused) == (["AC1"], 0)


async def test_the_command_says_before_a_release_that_a_message_cannot_go(deployment, address, tmp_path):
    alone = CHANNELS.replace('otherwise = "counter"', "")
    write_bills(deployment.reports / "alone", after=alone, files={"mail.txt": "Dear {{ item.name }}"})
    (items := tmp_path / "items.jsonl").write_bytes(as_lines([customers(1)[0] | {"email": ""}]))
    server = {"PRESSRUN_URL": address, "PRESSRUN_API_KEY": "clerk-key"}

    held = await run(
        "export", "alone", "--items", items, "--split", "--deliver", "out", "--hold", environment=server
    )

    assert held.returncode == 3, held.stderr
    assert "A release leaves out 1 message" in held.stderr


async def test_a_refused_sender_is_an_outage_and_no_items_fault(deployment, relay):
    relay.answer = lambda stage, address: "550 Not you" if stage == "MAIL" else None
    job = await deployment.press.start("routed", items=customers(2), **SENT)

    async def is_waiting():
        return "relay" in ((await job.status()).waiting_for or "")

    await until(is_waiting)
    assert await states(job) == ["pending"] * 2
    relay.answer = lambda stage, address: None
    await job.wait()
    assert recipients(relay) == ["AC1", "AC2"]


async def test_a_retry_sends_only_what_has_not_left_and_send_sends_again(deployment, clerk, relay, places):
    relay.answer = lambda stage, address: HANG_UP if (stage, address[:3]) == ("DOT", "AC1") else None
    job = await clerk.start("routed", items=customers(3, without_sum=[3]), max_failed_items=1, **SENT)
    await job.wait()
    relay.answer = lambda stage, address: None

    await job.retry(keys={"AC3": customers(3)[2]})
    await job.wait()

    assert (recipients(relay), await states(job)) == (["AC1", "AC2", "AC3"], ["unknown", "sent", "sent"])
    for _ in range(2):
        await job.send(["AC1"], "email", idempotency_key="again")
        status = await job.wait_until_delivered()
    assert (recipients(relay), status.delivery.unresolved) == (["AC1", "AC1", "AC2", "AC3"], 0)
    assert len({mail.message["Message-ID"] for mail in relay.mails}) == 4
    await job.send("AC2", "counter")
    await job.wait_until_delivered()
    assert files_in(places / "out" / job.id / "counter").keys() == {"AC2.pdf", "index.csv"}
    assert [each.action for each in await job.history()] == ["started", "retried", "sent", "sent"]


async def test_a_rehearsal_writes_the_messages_to_a_folder(deployment, relay, places):
    job = await deployment.press.start("routed", items=customers(1), split=True, deliver="out", hold=True)
    await job.wait()
    with pytest.raises(Conflict, match="not been released"):
        await job.send(["AC1"], "email")

    await job.release()
    await job.wait_until_delivered()

    content = files_in(places / "out" / job.id / "email")["AC1.eml"]
    message = email.message_from_bytes(content, policy=email.policy.default)
    assert (message["To"], message["Subject"], relay.mails) == ("AC1@example.org", "Bill AC1", [])


async def test_channels_are_ignored_without_deliver_and_checked_with_it(deployment):
    elements = [accounts(1)[0] | {"by": "pigeon"}]
    for options, cause in [
        ({"deliver": "out"}, "add `split`"),
        ({"split": True, "deliver": "relay"}, "the channel counter is not e-mail"),
        ({"split": True, "deliver": {"email": "relay"}}, "archive, counter"),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            await deployment.press.start("routed", items=elements, **options)

    status, _ = await deployment.export("routed", None, items=elements, split=True)

    with pytest.raises(InvalidInput, match="`when` of no channel"):
        await deployment.press.get(status.id).release(deliver="out")
    assert (await deployment.failure("routed", None, items=elements, **SENT)).fault.code == "no-channel"


async def test_the_command_exits_3_for_a_message_that_may_not_have_arrived(deployment, address, relay):
    relay.answer = lambda stage, address: HANG_UP if stage == "DOT" else None
    job = await deployment.press.start("routed", items=customers(1), hold=True, **SENT)
    await job.wait()
    server = {"PRESSRUN_URL": address, "PRESSRUN_API_KEY": "auditor-key"}

    released = await run("release", job.id, environment=server)

    assert released.returncode == 3, released.stderr
    assert "--delivery unknown" in released.stderr
