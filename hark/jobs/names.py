"""Every job's name. A layer queues one by this, even if the function that runs it is above."""

import enum


class Task(enum.StrEnum):
    """The values are stored in queued jobs, so they never change."""

    RUN_CLAIMED = "jobs.run"  # the one task that goes through the broker; it runs any other
    MAIL_INVITATION = "accounts.mail_invitation"
    PRUNE_ACCOUNTS = "accounts.prune"
    PURGE_PROJECT = "projects.purge"
    VERIFY_PROJECT = "projects.verify"
    VERIFY_ALL = "projects.verify_all"
    SYNC_REPOSITORY = "repos.sync"
    SYNC_ALL = "repos.sync_all"
    DROP_MIRRORS = "repos.drop_mirrors"
    CHECK_EVIDENCE = "records.check_evidence"
    CHECK_CONFLICTS = "records.check_conflicts"
    CHECK_STALE = "records.check_stale"
    CHECK_ALL_STALE = "records.check_all_stale"
    READ_TRAILERS = "work.read_trailers"
    TRY_CHECKS = "records.try_checks"
    FIND_BREACHES = "records.find_breaches"
    LAPSE_REPORTS = "records.lapse"
    CLEAR_TRACES = "records.clear_traces"
    STOP_IDLE_SESSIONS = "work.sweep"
    CHECK_LESSONS = "work.check_lessons"
    EXPORT_FILES = "exports.write"
    IMPORT_REPOSITORY = "imports.read_repository"
    WRITE_BATCH = "imports.write"
    APPLY_BATCH = "imports.apply"
    CHECK_INSTRUCTION_FILES = "imports.check_statements"
    PRUNE_BATCHES = "imports.prune"
    RESTORE_ARCHIVE = "imports.restore"
    POST_WEBHOOK = "notices.post"
    POST_ALL_WEBHOOKS = "notices.post_all"
    MAIL_DIGEST = "notices.mail"
    MAIL_ALL_DIGESTS = "notices.mail_all"
