"""allauth's OAuth views, behind Hark's guards and with its consent pages."""
