"""Words that say little about a topic. A small project cannot learn that from its own records."""

import os
from functools import cache

from hark.common.files import read_text
from hark.common.text.words import stem


def _terms(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))  # every prompt hook pays for this


# In any text
PLAIN = _terms(
    """
    add already always another big call case change check code come create day default end every few
    file find first fix get give good hour keep last let like long look main make many minute month
    move much name need never new next number old one page part people put remove run say second see
    set show small start still take team test thing three time today try two type update value want
    way week work year
    """
)
# In steering a conversation, git or the tools
ROUTINE = _terms(
    """
    ahead amend answer anything apply approve ask back begin better branch build carry change check
    checkout cherry clean commit compile complete continue correct debug describe diff doing done
    everything explain fail failure fine finish fix fixup format forward git go going good got great
    green happen hello help hey hi idea implement keep last left lgtm lint linter list look make
    mean merge message next nice nothing ok okay open option output pass pause perfect pick plan
    please pr proceed pull push ready really rebase red redo remaining repeat request rerun rest
    resume retry revert review right run say ship show something sorry sound squash stage start
    stash status step still stop stuff suggest suite summarise summarize summary sure tag tell test
    thank thing think today try undo wait went whatever work wrong yeah yep yes
    """
)
# In any programming task
_PROGRAMMING = _terms(
    """
    able above access actually allow app application argument around array assert available avoid
    bad base behavior behaviour below best bit block boolean bottom break broken bug bump button
    catch cause character choose class clear click close codebase column command comment common
    compare compute condition config constant content convert copy count crash current data date
    dead define delete dependency detail dev difference different directory display doc docs
    docstring document double draft drop duplicate easy edge edit else empty entry error even
    example exception exist expect extra extract false fast feature field flag folder follow full
    function generate handle hard header helper import improve include increase indent info inline
    input inside install integer issue item key know label large later latest leave less level line
    little load local log logic loop lower max method miss none note null object order parameter
    parse patch path place point possible prefer previous print problem process project properly
    property question quick read readme reason recent reduce refactor release rename replace repo
    repository require result return rewrite row save script section send sentence separate server
    service setting short side simple simplify single size slow sort source space speed spelling
    split state statement string support switch task text throw title todo tool top total true turn
    typo unit unused upgrade user variable version warning whole without word wrap write
    """
)
IN_ANY_PROMPT = PLAIN | ROUTINE | _PROGRAMMING

# In talk about anything, in English and Spanish; in the names of files; and around an apostrophe
SMALL_TALK = _terms(
    """
    accidentally account across additional advice affect ago agree al almost along alright am
    anymore anyway appear approach appropriate area aren assume attach attempt aware basic basically
    begin believe benefit beyond bring broad bunch careful certain chance closely com como
    completely con concern confirm confuse consider consistent contain context correctly couldn
    couple course cover currently decide deep definitely del depend describe despite determine didn
    difficult directly discuss doesn due during early eg either el elsewhere enough ensure entire es
    especially essential esta este etc evaluate eventually exact exactly expert fact fairly familiar
    far feel figure finally fit focus forget form fully functionality further future general given
    goal gone gotten guess half happy hasn haven hear high hold hope however ideal identify ie
    imagine immediate important indeed individual initial insight intend interest involve io isn js
    jsx kind lack las learn least lib likely ll lo los lot made manual manually matter maybe md
    meant mention might mind mistake moment mostly multiple near necessary normal notice obvious
    often original otherwise overall para particular past perhaps pero person piece por potential
    practice present pretty probably progress proper propose provide purpose py quite rather re real
    realize recommend regard relate relevant remain remember rid rough said saw scratch se seem seen
    sense several shouldn si similar situation slightly solution solve somehow someone sometimes
    somewhere soon specific src stick straight su success suppose sus suspect taken talk thorough
    though thought together told took toward trouble troubleshoot ts tsx txt ui una understand
    unless useful usual ux various ve verify versus vs walk wasn whenever whether whose wish within
    won wonder worry worth wouldn www yet yml
    """
)


@cache
def in_commit_messages() -> dict[str, int]:
    """Return how often a term occurs among 20,000 terms of varied projects' commit messages."""
    table = read_text(os.path.join(os.path.dirname(__file__), "common_words.txt"))
    rows = map(str.split, table.splitlines())
    return {term: int(count) for count, *words in rows for term in words}
