"""`hark-hook`. It runs around every edit, so each import is paid for: slow ones are local."""
