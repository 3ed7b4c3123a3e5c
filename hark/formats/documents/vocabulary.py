"""What the headings and labels of a decision record mean, in English, French and German."""

import re
from functools import lru_cache

from hark.formats.documents.markup import words

# A heading or label must match whole, once folded. The first role that fits is taken.
_ROLES = {
    "title": "title|titre|titel",
    "status": r"""(?:(?:adr|decision|current|document|aktueller)\ )?(?:status|statut|statuts)
        (?:\ (?:history|actuel|de\ la\ decision|(?:and|et|und)\ \w+|date))?
        |state|etat|zustand|entscheidungsstatus""",
    "date": r"""(?:decision\ )?date|date\ (?:of\ decision|decided|de\ (?:la\ )?decision)
        |(?:entscheidungs)?datum|decided(?:\ on|\ at)?|entschieden\ am""",
    "other date": r"""(?:date\ )?(?:created|accepted|approved|proposed|published|written)
        (?:\ on|\ at|\ date)?|(?:creation|approval|acceptance|start)\ date|revdate
        |date\ d\w?\ \w+|cree\ le|erstellt(?:\ am)?|erstellungsdatum""",
    "update date": r"""(?:date\ )?(?:last\ )?(?:updated?|modified)(?:\ on|\ at)?|stand
        |(?:derniere\ |date\ de\ )?mise?\ a\ jour(?:\ le)?|(?:zuletzt\ )?aktualisiert""",
    "superseded by": r"""(?:super[sc]e+ded|replaced|obsoleted|deprecated)\ ?by(?:\ adrs?)?
        |super[sc]eded|remplacee?(?:\ e)?\ par|(?:ersetzt|abgelost|uberholt)\ (?:durch|von)""",
    "supersedes": "super[sc]e+des|replaces|obsoletes|remplace|ersetzt",
    "tags": "tags|keywords|mots cles|schlagworte".replace(" ", r"\ "),
    "metadata": r"""meta(?:\ ?data|\ ?donnees|daten)?|(?:document\ )?info(?:rmations?)?|header
        |authors?|auteurs?|autor(?:en)?|deciders|decideurs|decision\ makers|entscheider
        |(?:table\ of\ )?contents|change\ ?log|histor(?:y|ique|ie)""",
    "links": r"""links|liens|verweise|references?|referenzen|more\ information|notes?
        |related(?:\ \w+)?|see\ also""",
    "drivers": r"""(?:decision\ )?(?:drivers|criteria)|\w+\ de\ (?:la\ )?decision(?<!tat\ de\ la\ decision)
        (?<!ion\ de\ la\ decision)(?<!prise\ de\ decision)|entscheidungs(?:treiber|kriterien|faktoren)""",
    "rejected": r"""(?:rejected|discarded|other|verworfene|abgelehnte|andere|autres?)\ (?:considered\ )?
        (?:options?|optionen|solutions?|approaches|ideas|alternative[ns]?)(?:\ \w+)?
        |(?:options?|solutions?|alternatives?)\ (?:rejected|rejetees?|ecartees?|non\ retenues?)""",
    "comparison": r"""pros\ (?:and\ )?cons\ of.*|avantages\ et\ inconvenients\ des.*
        |vor\ und\ nachteile\ der.*|(?:evaluation|analysis)\ of\ (?:the\ )?options|options\ analysis""",
    "alternatives": r"""(?:\w+\ )?alternative[ns]?(?:\ (?!\w\b|\d)\w+){0,4}(?<!ve)|alternative
        |alternative\ considered""",
    "options": r"""(?:(?!chosen|selected|gewahlte|configuration)\w+\ )?
        (?:options|optionen|losungsoptionen|losungsalternativen|varianten)(?:\ \w+){0,2}
        |(?:solutions|scenarios)\ (?:considered|envisagee?s|etudiee?s|considerees|possibles)
        |(?:considered|possible)\ (?:solutions|approaches)|(?:betrachtete|mogliche)\ losungen""",
    "decision": r"""(?:(?:the|our|final|proposed|architecture|architectural|design|getroffene|la)\ )?
        (?:decisions?|entscheidung(?:en)?)
        (?:\ (?:outcomes?|made|taken|statement|summary|details|prise|retenue|finale|(?:and|et|und)\ \w+))?
        |outcome|resolution|(?:chosen|selected)\ (?:option|solution|approach)|prise\ de\ decision
        |resultat\ de\ la\ decision|(?:option|solution|choix)\ (?:retenue?|choisie)|choix
        |entscheidungsergebnis|ergebnis(?:\ der\ entscheidung)?|beschluss|gewahlte\ \w+""",
    "proposal": r"""(?:proposed\ )?(?:solution|approach|design)|proposal|proposition|recommendation
        |conclusion|losung|vorschlag|solution\ proposee""",
    "summary": r"what|summary|abstract|overview|tl\ ?dr|resume|zusammenfassung",
    "rationale": r"""(?:decision\ )?(?:rationale?|reasoning|reasons?|justifications?)
        (?:\ (?:for|of|de|du)\ .*)?|why(?:\ this.*)?|arguments?|pourquoi|raisons?|begr(?:u|ue)ndung|warum""",
    "context": r"""(?:\w+\ )?(?:contexte?|kontext|background|hintergrund)(?:\ (?:and|et|und|problem\w*)\b.*)?
        |(?:the\ )?probleme?(?:\ statement|\ description|stellung|atique)?|motivation|issue
        |ausgangs(?:lage|situation)|fragestellung""",
    "consequences": r"""(?:\w+\ )?(?:consequences?|konsequenzen|auswirkungen|implications|folgen)
        (?:\ .*)?""",
}
_ROLE = re.compile("|".join(f"({pattern})" for pattern in _ROLES.values()), re.VERBOSE)
_NAMES = ["", *_ROLES]
_ASIDE = re.compile(r"\([^()]*+\)|^[\dIVX]{1,4}[.)][\d.]*+")


@lru_cache(maxsize=1024)
def role(label: str) -> str:
    """What a heading or label introduces, such as "decision"; empty if it is not a usual one."""
    if len(label) > 100:
        return ""
    match = _ROLE.fullmatch(" ".join(words(_ASIDE.sub("", label))).lstrip("0123456789 "))
    return _NAMES[match.lastindex or 0] if match else ""
