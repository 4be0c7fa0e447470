"""Leave a valid report now, however far the work has come, and print the summary for the chat.

With --reply, your own words for the chat are checked like the report, and printed with what was checked and the path
of report.md, the reader's copy.
Sentences of the report that fail the check are moved to set_aside.md, and the report says so.
"""

import argparse

from deep_research.bundle.privacy import shareable_text
from deep_research.bundle.record import is_authors_own, language_of
from deep_research.bundle.store import MAX_MARKDOWN_BYTES, READERS_COPY, Bundle
from deep_research.cli.inputs import add_bundle_argument, input_text
from deep_research.core.errors import DeepError
from deep_research.core.settings import Settings, load_settings
from deep_research.export.readers_copy import write_readers_copy
from deep_research.figures.check import remembered_verdicts
from deep_research.research.phrases import Phrases
from deep_research.text.material import visible
from deep_research.text.plain import one_line
from deep_research.workflow.delivery import Delivery, deliver, report_for_chat, writable_copy
from deep_research.workflow.fault_lines import fault_lines, lines_of
from deep_research.workflow.reply import checked_reply
from deep_research.workflow.summary import summary_lines


def configure(parser: argparse.ArgumentParser) -> None:
    add_bundle_argument(parser)
    parser.add_argument("--reply", metavar="FILE", help="your reply for the chat, as Markdown; - for standard input")


def run(args: argparse.Namespace) -> int:
    bundle, reply = Bundle.open(args.bundle), input_text(args.reply, MAX_MARKDOWN_BYTES) if args.reply else None
    with remembered_verdicts():
        return print_delivery(bundle, load_settings(), reply)


def print_delivery(original: Bundle, settings: Settings, reply: str | None = None) -> int:
    bundle = writable_copy(original, settings)
    if bundle is None:
        report, receipt = report_for_chat(original)
        label = (
            "the evidence alone, since what was written fails its checks"
            if receipt["errors"]
            else receipt["delivery_status"]
        )
        print(f"No folder can be written to. Put this report in the chat ({label}):\n\n{visible(report)}")
        return 0
    delivery = deliver(bundle)
    if delivery.receipt["errors"]:
        print("Not delivered: the bundle is invalid.", *fault_lines(delivery.receipt)[:12], sep="\n")
        return 1
    checked = None if reply is None else checked_reply(bundle, reply)
    lines = _losses(bundle, delivery)
    if checked and checked.errors:
        print(*lines, "The report is delivered. Mend the reply, and repeat:", *lines_of(checked.faults), sep="\n")
        return 1
    has_copy = is_authors_own(bundle.record()) and (checked or bundle.path(READERS_COPY).exists())
    copy = write_readers_copy(bundle) if has_copy else None
    label = delivery.receipt["delivery_status"]
    lines += summary_lines(bundle, label, delivery.receipt, checked.text if checked else "", copy if checked else None)
    if bundle is not original:
        lines.append(f"{original.folder} cannot be written to, so this is a copy.")
    print("\n".join(lines), flush=True)
    if settings["feishu"]["upload_on_deliver"]:
        print(_uploaded(bundle, settings))
    return 0


def _losses(bundle: Bundle, delivery: Delivery) -> list[str]:
    if not delivery.set_aside:
        return []
    record = bundle.record()
    what = " | ".join(one_line(text, 120) for text in delivery.taken_out)
    said = Phrases(language_of(record))("chat_set_aside", why=one_line(" ".join(delivery.set_aside), 300))
    return [visible(shareable_text(line, record["sources"])) for line in (said, one_line(what, 500)) if line]


def _uploaded(bundle: Bundle, settings: Settings) -> str:
    from deep_research.export.feishu_upload import upload

    try:
        document = upload(bundle, settings)
    except DeepError as error:
        return f"Feishu: not uploaded. {one_line(str(error))}"
    return one_line(" ".join([f"Feishu: {document.url}", *document.notes]))
