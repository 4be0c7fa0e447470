"""What a survey adds to the loop."""

from typing import Any

from deep_research.bundle.record import Record, Source
from deep_research.bundle.store import Bundle
from deep_research.profiles.survey import demands, lenses, survey_gaps, survey_tables
from deep_research.profiles.survey.caveats import paper_caveats, survey_caveats
from deep_research.research.hooks import Hooks


class SurveyHooks(Hooks):
    def appendix(self, record: Record) -> dict[str, str]:
        return survey_tables.survey_sections(record)

    def caveats(self, record: Record) -> list[str]:
        return survey_caveats(record)

    def alarms(self, record: Record) -> list[str]:
        return paper_caveats(record)

    def lenses_owed(self, record: Record) -> list[str]:
        return demands.lenses_owed(record)

    def lenses_undone(self, record: Record) -> list[str]:
        return demands.lenses_undone(record)

    def lens_material(self, bundle: Bundle, record: Record, lens: str) -> str:
        return lenses.lens_material(bundle, record, lens)

    def accept_lens(self, bundle: Bundle, record: Record, lens: str, reply: dict[str, Any]) -> list[str]:
        return lenses.accept_lens(bundle, record, lens, reply)

    def sources_to_read(self, bundle: Bundle, record: Record) -> list[Source]:
        return survey_gaps.papers_to_read(bundle, record)

    def work_left(self, bundle: Bundle, record: Record) -> list[str]:
        return [f"{what}: {command}" for what, command in survey_gaps.survey_gaps(bundle, record)]

    def has_more_to_find(self, record: Record) -> bool:
        return any(survey_gaps.search_gaps(record))


HOOKS = SurveyHooks()
