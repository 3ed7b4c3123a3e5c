"""What the headings and labels of a decision record mean, in each language that Hark reads."""

import re
from functools import lru_cache

from hark.common.formats.documents.markup import words

OPTION_ROLES = ("options", "alternatives", "rejected", "comparison")

# A heading or label must match whole, with `_` for a space. The first role that fits is taken.
_ROLES = {
    "title": "(?:decision_)?title|titre|titel|titulo",
    "status": r"""(?:(?:adr|decision|current|document|aktueller)_)?(?:status|statuts?)
        (?:_(?:history|actuel|de_la_decision|(?:and|et|und)_[a-z]+|date))?
        |state|etat|zustand|entscheidungsstatus|estado|estatus|situacao""",
    "date": """(?:decision_|adr_)?date|date_(?:of_decision|decided|de_(?:la_)?decision)
        |(?:erfasst_am_)?(?:entscheidungs)?datum|decided(?:_on|_at)?|entschieden_am
        |fecha|data_da_decisao""",
    "other date": """(?:date_)?(?:created|accepted|approved|proposed|published|written)
        (?:_on|_at|_date)?|(?:creation|approval|acceptance|start|effective)_date|revdate
        |date_d(?:e|u)?_(?!mise)[a-z]+|cree_le|erstellt(?:_am)?|erstellungsdatum""",
    "maybe date": "data",  # in Portuguese
    "update date": """(?:date_)?(?:last_)?(?:updated?|modified)(?:_on|_at)?|stand
        |(?:derniere_|date_de_)?mise?_a_jour(?:_le)?|(?:zuletzt_)?aktualisiert""",
    "history": "change_?log|(?:change_|revision_)?history|historique|historie",
    "superseded by": """(?:super[sc]e+ded|replaced|obsoleted)_?by(?:_adrs?)?|super[sc]eded
        |remplacee?(?:_e)?_par|(?:ersetzt|abgelost|uberholt)_(?:durch|von)
        |(?:reemplazad|sustituid|substituid)[ao]_por""",
    "supersedes": """super[sc]e+des|replaces|obsoletes|remplace|ersetzt|lost_ab
        |reemplaza_a|substitui""",
    "tags": "tags|keywords|mots_cles|schlagworte",
    "metadata": """meta(?:_?data|_?donnees|daten)?|(?:document_)?info(?:rmations?)?|header
        |authors?|auteurs?|autor(?:en)?|deciders|decideurs|decision_makers|entscheider
        |(?:table_of_)?contents""",
    "links": """links|liens|verweise|references?|referenzen|more_information|notes?
        |(?:related|verwandte)(?:_[a-z]+)?|see_also""",
    "rejected": """(?:rejected|discarded|other|verworfene|abgelehnte|andere|autres?)_
        (?:considered_)?(?:options?|optionen|solutions?|approaches|ideas|alternative[ns]?)
        (?:_[a-z]{2,})?
        |(?:options?|solutions?|alternatives?)_(?:rejected|rejetees?|ecartees?|non_retenues?)
        |(?:opciones|opcoes|alternativas)_(?:descartadas|rechazadas|rejeitadas)""",
    "comparison": """pros_(?:and_)?cons_of_.*|avantages_et_inconvenients_des_.*
        |vor_und_nachteile_der_.*|(?:evaluation|analysis)_of_(?:the_)?options|options_analysis""",
    "alternatives": """(?:[a-z]+_)?alternativ(?:e[ns]|as)(?:_[a-z]+){0,4}
        |alternative(?:_(?:considered|approaches|solutions|designs|options))?""",
    "options": """(?:(?!chosen|selected|configuration)[a-z]+_)?
        (?:options|optionen|losungsoptionen|losungsalternativen|varianten|opciones|opcoes)
        (?:_[a-z]+){0,2}
        |(?:solutions|scenarios)_(?:considered|envisagee?s|etudiee?s|considerees|possibles)
        |(?:considered|possible)_(?:solutions|approaches)|(?:betrachtete|mogliche)_losungen""",
    "decision": """(?:(?:the|our|final|proposed|architecture|architectural|design|getroffene|la)_)?
        (?:decisions?|entscheidung(?:en)?)
        (?:_(?:outcomes?|made|taken|statement|summary|details|prise|retenue|(?:and|et|und)_.*))?
        |outcome|resolution|(?:chosen|selected)_(?:option|solution|approach)|prise_de_decision
        |resultat_de_la_decision|(?:option|solution|choix)_(?:retenue?|choisie)|choix
        |entscheidungsergebnis|ergebnis(?:_der_entscheidung)?|beschluss|gewahlte_[a-z]+
        |(?:resultado_da_)?decisao(?:_tomada)?|decision_tomada|resultado_de_la_decision""",
    "proposal": """(?:proposed_)?(?:solution|approach|design)|proposal|proposition|recommendation
        |conclusion|losung|vorschlag|solution_proposee""",
    "summary": "what|summary|abstract|overview|tl_?dr|resume|zusammenfassung|resumen|resumo",
    "rationale": """(?:decision_)?(?:rationale?|reasoning|reasons?|justifications?)
        (?:_(?:for|of|de|du)_.*)?|why(?:_this.*)?|arguments?|pourquoi|raisons?
        |begrue?ndung|grue?nde|warum|justificacion|justificativa|motivos?|razones""",
    "context": """(?:[a-z]+_)?(?:context[eo]?|kontext|background|hintergrund)
        (?:_(?:and|et|und|y_|e_|problem).*)?|motivation|issue|ausgangs(?:lage|situation)
        |fragestellung
        |(?:the_)?probleme?(?:_statement|_description|stellung|atique)?""",
    "consequences": """(?:[a-z]+_)?(?:consequences?|konsequenzen|auswirkungen|implications|folgen
        |conse[cq]uencias)(?:_.*)?""",
}
_ROLE = re.compile("|".join(f"({pattern})" for pattern in _ROLES.values()), re.VERBOSE)
_NAMES = ["", *_ROLES]
_ASIDE = re.compile(r"\([^()]*+\)|^[\dIVX]{1,4}[.)][\d.]*+|^\d\d? ")


@lru_cache(maxsize=8192)
def role(label: str) -> str:
    """What a heading or label introduces, such as "decision"; empty if it is not a usual one."""
    match = _ROLE.fullmatch("_".join(words(_ASIDE.sub("", label)))) if len(label) < 100 else None
    return _NAMES[match.lastindex or 0] if match else ""
