"""What stands around an extracted date, number or name: its label, and the signs of its role where it has none.

Each module starts from the extracted value, and looks at rivals only if that value lacks the plain label of its role.
"""
