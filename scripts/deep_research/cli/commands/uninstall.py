"""Remove the copies that `deep install` made.

Your settings, history and reports stay, and so does any file of your own in the skill's folder.
"""

import argparse

from deep_research.core.places import library_dir, state_dir
from deep_research.hosts.installation import HOSTS, is_ours, skill_folder, uninstall_from


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", choices=HOSTS, action="append", help="only this host; may be repeated")


def run(args: argparse.Namespace) -> int:
    for host in dict.fromkeys(args.host or HOSTS):
        folder = skill_folder(host)
        if is_ours(folder):
            kept = uninstall_from(folder)
            remark = f"; your own files stay ({', '.join(kept[:3])}{', …' if kept[3:] else ''})" if kept else ""
            print(f"{HOSTS[host]}: removed from {folder}{remark}")
        elif folder.exists():
            print(f"{HOSTS[host]}: {folder} was not made by `deep install`, so it is left alone")
        else:
            print(f"{HOSTS[host]}: not installed")
    if state_dir().is_dir():
        print(f"Your state stays in {state_dir()}. The libraries in {library_dir().parent} can be deleted.")
    return 0
