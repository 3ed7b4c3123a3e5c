"""The words by which the importer reads English, French, German, Spanish and Portuguese.

To add a language, give it a row in `MONTHS` and an argument wherever it has words to offer. Start
with `HEADINGS` and `STATUSES`; the rest makes the reading finer, and any entry may be left out.

An argument is a regular expression without capturing groups, in lower case and without accents.
"""

import re

from hark.common.formats.documents.parsed import SourceStatus


def _any(**pattern_by_language: str) -> str:
    """Return one group that matches in any language, and means the same under `re.VERBOSE`."""
    pattern = re.sub(r"\n *", "", "|".join(pattern_by_language.values()))
    return "(?:" + pattern.replace(" ", r"\x20") + ")"


# Dates

MONTHS = {
    "en": """jan january, feb february, mar march, apr april, may, jun june, jul july, aug august,
        sep sept september, oct october, nov november, dec december""",
    "fr": """janv janvier, fev fevr fevrier, mars, avr avril, mai, juin, juil juillet, aout,
        septembre, octobre, novembre, decembre""",
    "de": """januar janner, februar, marz maerz mrz, april, mai, juni, juli, august, september,
        okt oktober, november, dez dezember""",
    "es": """ene enero, febrero, marzo, abr abril, mayo, junio, julio, agosto, septiembre setiembre,
        octubre, noviembre, dic diciembre""",
    "pt": """janeiro, fevereiro, marco, abril, maio, junho, julho, agosto, setembro, outubro,
        novembro, dezembro""",
}
ORDINAL_ENDING = _any(en="st|nd|rd|th", fr="er")
BEFORE_MONTH = _any(en="of", es_pt="de")
BEFORE_YEAR = _any(es="del?", pt="de")

# Headings and labels. People mix languages in them, so some are built from parts.

AND = _any(en="and", fr="et", de="und")
TITLE = _any(en="title", fr="titre", de="titel", es_pt="titulo")
_STATUS = _any(en="status", fr="statuts?")
_BEFORE_STATUS = _any(en="adr|decision|current|document", de="aktueller")
_AFTER_STATUS = _any(en="history|date", fr="actuel|de la decision")
_OTHER = _any(en="rejected|discarded|other", fr="autres?", de="verworfene|abgelehnte|andere")
_IDEAS = _any(en="options?|solutions?|approaches|ideas|alternatives?", de="optionen|alternativen")
_ALTERNATIVES = _any(en="alternatives", de="alternativen", es_pt="alternativas")
_OPTIONS = _any(
    en="options",
    de="(?:losungs)?optionen|losungsalternativen|varianten",
    es="opciones",
    pt="opcoes",
)
_DECISION = _any(en="decisions?", de="entscheidung(?:en)?")
_BEFORE_DECISION = _any(
    en="the|our|final|proposed|architectur(?:e|al)|design", fr="la", de="getroffene"
)
_AFTER_DECISION = _any(en="outcomes?|made|taken|statement|summary|details", fr="prise|retenue")
_FOR = _any(en="for|of", fr="de|du")
_CONTEXT = _any(en="context|background", fr="contexte", de="kontext|hintergrund", es_pt="contexto")
_AFTER_CONTEXT = _any(mixed=AND, en="problem", es="y ", pt="e ")
_AFTER_PROBLEM = _any(en=" statement| description", fr="atique", de="stellung")
_CONSEQUENCES = _any(
    en="consequences?|implications", de="konsequenzen|auswirkungen|folgen", es_pt="conse[cq]uencias"
)

# A heading must match whole, less its punctuation. The first role that fits is taken.
HEADINGS = {
    "title": _any(mixed=TITLE, en="decision title"),
    "status": _any(
        mixed=f"(?:{_BEFORE_STATUS} )?{_STATUS}(?: {_AFTER_STATUS}| {AND} [a-z]+)?",
        en="state",
        fr="etat",
        de="zustand|entscheidungsstatus",
        es="estado|estatus",
        pt="situacao",
    ),
    "date": _any(
        en="(?:decision |adr )?date|date (?:of decision|decided)|decided(?: on| at)?",
        fr="date de (?:la )?decision",
        de="(?:erfasst am )?(?:entscheidungs)?datum|entschieden am",
        es="fecha",
        pt="data da decisao",
    ),
    "other date": _any(
        en="""(?:date )?(?:created|accepted|approved|proposed|published|written)(?: on| at| date)?
            |(?:creation|approval|acceptance|start|effective) date|revdate""",
        fr="date d[eu]? (?!mise)[a-z]+|cree le",
        de="erstellt(?: am)?|erstellungsdatum",
    ),
    "maybe date": _any(pt="data"),
    "update date": _any(
        en="(?:date )?(?:last )?(?:updated?|modified)(?: on| at)?",
        fr="(?:derniere |date de )?mise? a jour(?: le)?",
        de="stand|(?:zuletzt )?aktualisiert",
    ),
    "history": _any(en="change ?log|(?:change |revision )?history", fr="historique", de="historie"),
    "superseded by": _any(
        en="(?:super[sc]e+ded|replaced|obsoleted) ?by(?: adrs?)?|super[sc]eded",
        fr="remplacee?(?: e)? par",
        de="(?:ersetzt|abgelost|uberholt) (?:durch|von)",
        es_pt="(?:reemplazad|sustituid|substituid)[ao] por",
    ),
    "supersedes": _any(
        en="super[sc]e+des|replaces|obsoletes",
        fr="remplace",
        de="ersetzt|lost ab",
        es="reemplaza a",
        pt="substitui",
    ),
    "tags": _any(en="tags|keywords", fr="mots cles", de="schlagworte"),
    "metadata": _any(
        en="""meta(?: ?data)?|(?:document )?info(?:rmations?)?|header|authors?|deciders
            |decision makers|(?:table of )?contents""",
        fr="meta ?donnees|auteurs?|decideurs",
        de="metadaten|autor(?:en)?|entscheider",
    ),
    "links": _any(
        en="links|references?|more information|notes?|related(?: [a-z]+)?|see also",
        fr="liens",
        de="verweise|referenzen|verwandte(?: [a-z]+)?",
    ),
    "rejected": _any(
        mixed=f"{_OTHER} (?:considered )?{_IDEAS}(?: [a-z]{{2,}})?",
        en="(?:options?|solutions?|alternatives?) rejected",
        fr="(?:options?|solutions?|alternatives?) (?:rejetees?|ecartees?|non retenues?)",
        es_pt="(?:opciones|opcoes|alternativas) (?:descartadas|rechazadas|rejeitadas)",
    ),
    "comparison": _any(
        en="pros (?:and )?cons of .*|(?:evaluation|analysis) of (?:the )?options|options analysis",
        fr="avantages et inconvenients des .*",
        de="vor und nachteile der .*",
    ),
    "alternatives": _any(
        mixed=f"(?:[a-z]+ )?{_ALTERNATIVES}(?: [a-z]+){{0,4}}",
        en="alternative(?: (?:considered|approaches|solutions|designs|options))?",
    ),
    "options": _any(
        mixed=f"(?:(?!chosen|selected|configuration)[a-z]+ )?{_OPTIONS}(?: [a-z]+){{0,2}}",
        en="(?:solutions|scenarios) considered|(?:considered|possible) (?:solutions|approaches)",
        fr="(?:solutions|scenarios) (?:envisagee?s|etudiee?s|considerees|possibles)",
        de="(?:betrachtete|mogliche) losungen",
    ),
    "decision": _any(
        mixed=f"(?:{_BEFORE_DECISION} )?{_DECISION}(?: {_AFTER_DECISION}| {AND} .*)?",
        en="outcome|resolution|(?:chosen|selected) (?:option|solution|approach)",
        fr="""prise de decision|resultat de la decision|choix
            |(?:option|solution|choix) (?:retenue?|choisie)""",
        de="entscheidungsergebnis|ergebnis(?: der entscheidung)?|beschluss|gewahlte [a-z]+",
        es="decision tomada|resultado de la decision",
        pt="(?:resultado da )?decisao(?: tomada)?",
    ),
    "proposal": _any(
        en="(?:proposed )?(?:solution|approach|design)|proposal|recommendation|conclusion",
        fr="proposition|solution proposee",
        de="losung|vorschlag",
    ),
    "summary": _any(
        en="what|summary|abstract|overview|tl ?dr",
        fr="resume",
        de="zusammenfassung",
        es="resumen",
        pt="resumo",
    ),
    "rationale": _any(
        en=f"""(?:decision )?(?:rationale?|reasoning|reasons?|justifications?)(?: {_FOR} .*)?
            |why(?: this.*)?|arguments?""",
        fr="pourquoi|raisons?",
        de="begrue?ndung|grue?nde|warum",
        es="justificacion|motivos?|razones",
        pt="justificativa",
    ),
    "context": _any(
        mixed=f"(?:[a-z]+ )?{_CONTEXT}(?: {_AFTER_CONTEXT}.*)?|(?:the )?probleme?{_AFTER_PROBLEM}?",
        en="motivation|issue",
        de="ausgangs(?:lage|situation)|fragestellung",
    ),
    "consequences": f"(?:[a-z]+ )?{_CONSEQUENCES}(?: .*)?",
}
STATUS_LABEL = _any(en="status", fr="statut")  # in a badge, or on a line above a rule
DATE_LABEL = _any(en="date", de="datum")  # on a line above a rule
METADATA_LABEL = _any(  # on a line that is no rule, whatever its value
    en="""authors?|deciders?|decision.makers|owners?|maintainers?|reviewers?|approvers?|consulted
        |informed|participants|ticket|technical story|last (?:updated|modified|reviewed)""",
    fr="auteurs?|decideurs",
    de="autor(?:en)?|entscheider",
    es_pt="autores|decisores",
)

# Statuses, in order of precedence: a record moves up this list over its life, and hardly ever down.

STATUSES: dict[SourceStatus, str] = {
    "superseded": _any(
        en="super[sc]e+ded|replaced|obsoleted by",
        fr="remplacee?s?|supplantee?",
        de="ersetzt|abgeloe?st|ue?berholt",
        es_pt="(?:reemplazad|sustituid|substituid|superad)[ao]",
    ),
    "rejected": _any(
        en="""rejected|declined|refused|denied|withdrawn|abandoned|cancell?ed|dismissed|dropped
            |discarded|unaccepted|won'?t ?(?:do|fix)""",
        fr="rejetee?|refusee?|abandonnee?|annulee?|retiree?|ecartee?",
        de="abgelehnt|verworfen|zurue?ckgezogen",
        es_pt="(?:rechazad|descartad|cancelad|rejeitad|recusad)[ao]",
    ),
    "deprecated": _any(
        en="""deprecated|obsoleted?|outdated|retired|revoked|reverted|reversed|rescinded|overturned
            |archived|inactive|expired""",
        fr="depreciee?|caduc|caduque|perimee?|archivee?",
        de="veraltet|obsolet|aufgehoben|widerrufen|ungue?ltig",
        es_pt="(?:obsolet|deprecad|depreciad|descontinuad|derogad|revogad)[ao]",
    ),
    "accepted": _any(
        en="""accepted|approved|adopted|agreed|decided|ratified|active|final|implemented|done
            |completed?|valid|confirmed|in (?:force|effect)""",
        fr="""acceptee?|approuvee?|adoptee?|validee?|decidee?|actee?|actif|retenue?|en vigueur
            |implementee?""",
        de="""akzeptiert|angenommen|beschlossen|entschieden|genehmigt|freigegeben|umgesetzt
            |implementiert|aktiv|gue?ltig""",
        es_pt="(?:aceptad|apro[bv]ad|adop?tad|aceit|implementad)[ao]|aceite|vigente",
    ),
    "proposed": _any(
        en="""propos(?:ed|al)|draft(?:ing)?|pending|review|provisional|on[- ]hold|deferred|postponed
            |(?:in|under)[- ](?:review|discussion|progress|consideration)|open|wip|rfc|awaiting
            |undecided""",
        fr="proposee?|proposition|brouillon|en (?:cours|attente|discussion|revue)|a valider",
        de="vorgeschlagen|vorschlag|entwurf|offen|ausstehend|in (?:prue?fung|arbeit|diskussion)",
        es_pt="propuest[ao]|propost[ao]|borrador|rascunho|pendi?ente|e[nm] revis(?:ion|ao)",
    ),
}

# Sentences about a status

LEADS_UP_TO_STATUS = _any(  # "This decision was later…"
    en=r"""this|the|it|adr|decision|record|document|status|is|was|has|have|been|now|later|since|on
        |as|of|currently|fully|formally|finally|x|note|warning|important|caution|update|in(?= \d)
        |not|never|no|longer|yet""",
    fr="cette|cet?|la|le|elle|il|a(?= ete)|ete|est|desormais|statut|non|pas|n|plus|jamais|encore",
    de="diese[rs]?|die|entscheidung|ist|wurde|am|hinweis|nicht|nie|noch|mehr",
    es_pt="esta|decisao|fue|foi|ha|sido|nao",
)
FOLLOWS_STATUS = _any(  # "Rejected in review"
    en="on|in|as|since|by|because|after|and", fr="le|par", de="am|durch", es_pt="por|pel[ao]|e[lnm]"
)
BUT_OR_THEN = _any(en="but|then", fr="puis|mais", de="dann|aber")
NEGATION = _any(en="not|never|no", fr="non|pas|plus|jamais", de="nicht|nie", pt="nao")
DENIES_OR_DEFERS = _any(en="not|never|be|if|until|unless", fr="non|pas", de="nicht", pt="nao")
NOT_YET = _any(en="yet|be|once|if|when|until|unless", fr="encore|si", de="noch|wenn|sobald")
NO_LONGER = _any(en="longer|any ?more", fr="plus", de="mehr")
PROGRESS = _any(en="implement|done|complete|final", de="umgesetzt")  # these only imply "accepted"
BY_A_PERSON = _any(en="by", fr="par", de="von")  # "Approved by"
THIS = _any(en="this", fr="cette?", de="diese[rs]?")
RECORD = _any(en="adr|decision|record", de="entscheidung")
EMPTY_VALUE = _any(
    en="n/?a|none|no|not|nothing|nil|null|false|tbd", fr="aucune?|neant", de="keine?|nichts"
)

# Sentences about one record that supersedes another

SUPERSEDED_BY = _any(
    en=r"(?:super[sc]e+ded|replaced|obsoleted)[^\n.;]{0,30}?[ _-]by(?! this)|superseded\W{1,5}see",
    fr="(?:remplace|supplante)e? par",
    de=r"(?:ersetzt|abgelost|uberholt) (?:durch|von)|durch(?=[^\n]{1,200}? (?:ersetzt|abgelost)\b)",
    es_pt="(?:reemplazad|sustituid|substituid|superad)[ao] (?:por|pel[ao])",
)
SUPERSEDES = _any(
    en="super[sc]e+des|superseding|replaces|obsoletes",
    fr="remplace",
    de="ersetzt|lost",
    es="(?:reemplaza|sustituye)(?: al?)?",
    pt="substitui",
)
MAKES_IT_PASSIVE = _any(fr="par|le", de="durch|von|am|ab")  # "ersetzt durch" is no "supersedes"
NEVER_ENDS_A_LINE = _any(en="by|supersedes|not|partly|partially", fr="par", de="durch")
PARTLY = _any(
    en="partly|partially|in parts?",
    fr="partiellement|en partie",
    de="teilweise",
    es_pt="parcialmente|e[nm] parte",
)
SUPERSEDED = _any(en="superseded|replaced", fr="remplace", de="ersetzt")  # after "partly"
BY_A_RECORD = _any(en="by", fr="par", de="durch", es_pt="por")  # after "superseded in part"
AMENDS = _any(
    en="amends?|in part|partly|partial(?:ly)?|parts? of", fr="partiellement", de="teilweise"
)

# The decision and its reason

DECLARES = _any(  # the authors' own choice, where a "must" may be any detail of it
    en="""we (?:have )?(?:will|shall|won't|decided?|cho+sen?|agreed?|propose)
        |we'(?:ll|ve (?:decided|chosen|agreed))|decision (?:is )?to|(?:is|was|been) decided""",
    fr="nous (?:allons|avons (?:decide|choisi))",
    de="wir (?:werden|haben (?:uns|beschlossen|entschieden))",
)
DECIDES = _any(mixed=DECLARES, en="must|shall|never", fr="doi(?:t|vent)", de="muss(?:en)?")
DIRECTS = _any(
    en="will|should|always|only|no longer|do not|don't|we (?:are )?us(?:e|ing)",
    fr="ser(?:a|ont)",
    de="wird|werden|soll(?:en)?",
)
CHOSEN_OPTION = _any(  # MADR's label, where it opens the directive
    en="chosen (?:option|solution)",
    fr="option (?:choisie|retenue)|solution retenue",
    de=r"gewahlte \w+",
    es="opcion elegida",
    pt="opcao escolhida",
)
ENDS_CHOSEN_OPTION = _any(
    en=r",? because\b|, (?:since|as)\b",
    fr=r",? parce qu|, car\b",
    de=r",? weil\b|, da\b",
    es_pt=r",? porque\b",
)
CHOSEN_BEFORE_REASON = _any(  # MADR's label, where the rationale follows it
    en="chosen option", fr="option (?:choisie|retenue)|solution retenue", de=r"gewahlte \w+"
)
OPENS_REASON = _any(en=r"\bbecause\b(?! of)", fr=r"parce que|,\scar\b", de=r"\bweil\b|, da\b")

# Options

OPTION = _any(en="option|alternative|solution|variant|scenario|approach", de="variante|losung")
CHOSEN = _any(
    en="chosen|selected|accepted|preferred|recommended|adopted",
    fr="retenue?|choisie?",
    de="gewahlt",
)
REJECTED_MARK = _any(en="rejected|not chosen", fr="rejetee?", de="abgelehnt|verworfen")
WHY = _any(en="why|reasons?(?: for)?|verdict:|decision:", fr="pourquoi|raison du", de="warum")
REJECTED_LABEL = _any(
    en="not (?:chosen|selected)|not(?= ?:)|reject(?:ed|ion(?: reason)?)|discarded",
    fr="rejet(?:ee?)?|ecartee?",
    de="abgelehnt|verworfen",
)
DRAWBACK = _any(
    en="bad|cons?|disadvantages?|drawbacks?|downsides?",
    fr="mauvais|inconvenients?|contre",
    de="schlecht|nachteile?|contra",
)
OTHER_ASPECT = _any(
    en="good|neutral|pros?|advantages?|benefits?|description",
    fr="bien|bon|avantages?|pour",
    de="gut|vorteile?|beschreibung",
)
BECAUSE = _any(en="because", fr="parce que|car", de="weil|da")
NO_OPTION = _any(en="n/?a|none|tbd", fr="aucune?", de="keine")
NO = _any(en="no|none", fr="aucune", de="keine")  # "No other was considered"
ENDS_CHOICE = _any(
    en="because|instead of|rather than|over|not",
    fr="plutot que|au lieu de|parce|car",
    de="weil|(?:an)?statt",
)
SMALL_WORD = _any(
    en="a|an|the|use|using|to|of|for|with|and|in", fr="le|la|les|de|un|une", de="der|die|das"
)

# Titles, and the names of files and folders

NUMBERED_DECISION = _any(  # "Decision 7: Use queues", which is matched with its accents
    en_fr=r"(?:architectur\w+ )?d[eé]cision(?: record)?", de="entscheidung"
)
NUMBERED_ENTRY = _any(  # "Rule 7: Use queues", which is matched with its accents
    en="d|dec|dr|ad|decision|entry|item|rule",
    fr="décision|règle",
    de="entscheidung|regel",
    es_pt="decisión|decisão|regla|regra",
)
NO_SUBJECT = _any(  # a title of only such words, as "Important notes" is, says nothing
    # "Never" and "Do not" must stay out: without them, what they head would mean the opposite.
    en="""important|critical|crucial|mandatory|essential|warnings?|caution|attention
        |notices?|notes?|nb|reminders?|remember|tips?|rules?|guidelines?|instructions?|overview
        |general|misc|miscellaneous|others?|additional|key|very|read|this|first|please|and""",
    fr="importante?s?|remarques?|regles?|consignes?|generales?|divers",
    de="wichtige?s?|achtung|hinweise?|anmerkungen|regeln|allgemeine?s?|sonstiges",
    es_pt="notas?|reglas|regras|atencion|atencao|avisos?|observacoes|geral|gerais",
    others="重要|注意|注意事項|注意事项|重要事項|備考|备注|概要|중요|주의|주의사항|важно|внимание",
)
POINTS_TO_A_FILE = _any(  # "See STYLE.md"
    en=r"\b(?:see|read|refer|follow|consult|(?:described|documented|found|are|lives?) in)\b",
    fr=r"\b(?:voir|lire|lisez|consulte[rz])\b",
    de=r"\b(?:siehe|lies|lesen)\b",
    es_pt=r"\b(?:ver|vease|veja|consult[ae]|leer?|leia)\b",
    others="参照|参见|详见|参考|참고|참조",
)
TITLE_LABEL = _any(en="title", fr="titre", de="titel")  # "Title: Use queues"
AFTER_PLACEHOLDER_TITLE = _any(en="of|here|goes", fr="de", de="der", pt="da")
TEMPLATE = _any(
    en="templates?|skeleton", fr="modele|gabarit", de="vorlage", es="plantilla", pt="modelo"
)
LANGUAGE_CODE = _any(en="en", fr="fr", de="de")  # in a template's name
LOG_NAME = _any(
    en="""(?:[a-z]+[-_. ]?)?
        (?:decisions|decisions?[-_ ]?(?:log|records|register)|adrs?(?:[-_ ]?log)?)""",
    de="entscheidungen",
    es="decisiones",
    pt="decisoes",
)
DECISION_FOLDER = _any(
    en="""(?:^|[-_. ])(?:m?adrs?|decisions?(?:[-_ ]?(?:records?|logs?))?)$
        |^(?:architecture?|design)decision|^adrs?[-_ ]""",
    fr="^decisions[-_ ]d",
    de=r"(?:^|[-_. ])\w{0,20}entscheidungen$",
    es_pt="^decisi?on?es$",
)
