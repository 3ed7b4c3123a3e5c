"""Run rules' checks on the linked repository: a trial on its past, and a watch on new commits.
It may use `reading` and the layers below it.
"""
