"""Run rules' checks on the linked repository: a trial on its past, and a watch on new commits."""
