"""Small documents of the kinds that teams bring."""


def adr(title, status="Accepted", decision="We will do it.", date="2024-03-05", more=""):
    head = f"# {title}\n\nDate: {date}\n\n" + (f"## Status\n\n{status}\n\n" if status else "")
    return f"{head}## Context\n\nSomething had to change.\n\n## Decision\n\n{decision}\n\n{more}"


def memory(kind, description, text="Remember it."):
    head = f"name: a-memory\ndescription: {description}\nmetadata:\n  type: {kind}"
    return f"---\n{head}\n---\n{text}\n"


DECISIONS = {
    "adr/0001-mysql.md": adr("1. Use MySQL", "Superseded by [2](0002-postgres.md)"),
    "adr/0002-postgres.md": adr("2. Use PostgreSQL", more="## Consequences\n\nNo more mysqldump."),
    "adr/0003-graphql.md": adr("3. Serve GraphQL", "Rejected"),
    "adr/0004-kafka.md": adr("4. Adopt Kafka", "Proposed"),
    "adr/0005-cron.md": adr("5. Schedule with cron", "Deprecated"),
    "adr/0006-cents.md": adr("6. Store cents", status=""),
}
INSTRUCTIONS = "## Indentation\n\nIndent with tabs.\n\n## Commit messages\n\nUse the imperative.\n"
