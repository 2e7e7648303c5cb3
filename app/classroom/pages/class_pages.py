"""The list of classes, and each class's pages."""

import segno
from fastapi import Request, Response
from sqlalchemy import select

from aligner.languages import languages
from aligner.text import make_prompt
from app.access.visibility import find_class
from app.classroom.classes.links import practice_links
from app.classroom.classes.routes import list_classes
from app.classroom.pages.heat_map import heat_map
from app.classroom.pages.periods import View, languages_practised, page_scope
from app.classroom.pages.rendering import Visitor, page_router, render
from app.classroom.parameters import ClassRef, RowId
from app.classroom.prompts.lexicon import class_lexicon
from app.classroom.prompts.prompt_lists import find_list, list_entries
from app.classroom.prompts.pronunciation_routes import previewed_words
from app.classroom.prompts.tables import PromptList
from app.classroom.reports.confusions import group_confusions, group_variants
from app.classroom.reports.progress import class_overview
from app.classroom.reports.scope import caught_up, time_sum, usual_language
from app.roster.tables import SchoolClass
from app.services import AppServices, Db

router = page_router()


@router.get("/")
def classes_page(request: Request, visitor: Visitor, session: Db) -> Response:
    return render(request, "classes.html", classes=list_classes(visitor, session))


@router.get("/classes/{class}")
def class_page(
    request: Request, visitor: Visitor, ref: ClassRef, view: View, services: AppServices, session: Db
) -> Response:
    school_class = find_class(session, visitor, ref)
    scope = caught_up(services, session, page_scope(session, visitor, school_class, view))
    total = time_sum(session, scope)
    report, overview = group_confusions(session, scope, total), class_overview(session, scope, school_class)
    # Free recognition mishears some voices in every word. A teacher is pointed only at what the verdicts bear out.
    hard = {sound.phone for sound in overview.hardest}
    variants = [variant for variant in group_variants(session, scope, total) if variant.expected in hard]
    return render(
        request,
        "class.html",
        school_class=school_class,
        scope=scope,
        period=view.period,
        practised=languages_practised(session, scope),
        overview=overview,
        report=report,
        variants=variants,
        heat=heat_map(report, variants),
        has_prompts=bool(session.scalar(select(PromptList.id).where(PromptList.class_id == school_class.id).limit(1))),
    )


@router.get("/classes/{class}/learners")
def roster_page(request: Request, visitor: Visitor, ref: ClassRef, session: Db) -> Response:
    school_class = find_class(session, visitor, ref)
    links = practice_links(session, school_class, str(request.base_url))
    return render(request, "roster.html", school_class=school_class, links=links)


@router.get("/classes/{class}/cards")
def cards_page(request: Request, visitor: Visitor, ref: ClassRef, session: Db) -> Response:
    school_class = find_class(session, visitor, ref)
    # With a fixed mask a code takes an eighth of the time, and a random link needs no better one.
    cards = [
        (learner, url, segno.make_qr(url, error="m", mask=0).svg_inline(omitsize=True, border=2))
        for learner, url in practice_links(session, school_class, str(request.base_url))
    ]
    return render(request, "cards.html", school_class=school_class, cards=cards)


@router.get("/classes/{class}/prompts")
def prompts_page(request: Request, visitor: Visitor, ref: ClassRef, session: Db) -> Response:
    school_class = find_class(session, visitor, ref)
    lists = list_entries(session, visitor, PromptList.class_id == school_class.id)
    language = usual_language(session, visitor, school_class)
    return render(request, "prompts.html", school_class=school_class, lists=lists, language=language)


@router.get("/prompt-lists/{id}")
def prompt_list_page(request: Request, visitor: Visitor, id: RowId, session: Db) -> Response:
    row = find_list(session, visitor, id)
    (entry,) = list_entries(session, visitor, PromptList.id == id)
    lexicon = class_lexicon(session, row.class_id, row.language)
    previews = [
        (prompt, previewed_words(make_prompt(row.language, text=prompt.text, lexicon=lexicon), lexicon))
        for prompt in entry.prompts
    ]
    school_class = session.get_one(SchoolClass, row.class_id)
    inventory = languages()[row.language].phones
    return render(
        request, "prompt_list.html", school_class=school_class, list=entry, previews=previews, inventory=inventory
    )


@router.get("/classes/{class}/export")
def export_page(request: Request, visitor: Visitor, ref: ClassRef, session: Db) -> Response:
    school_class = find_class(session, visitor, ref)
    language = usual_language(session, visitor, school_class)
    return render(request, "export.html", school_class=school_class, language=language)
