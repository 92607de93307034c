"""Checks that need neither the page nor the history: is the document complete, possible and within the limits?"""
