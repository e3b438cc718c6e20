"""Renamed files: an edit that another device made meanwhile ends up under the new name.

A file's record is named by its path, so a rename is a new file and a deletion. The deletion's note names the
new file. Whoever sees it beside an edit that it had not seen makes that edit again in the new file, and
deletes the old one again. These follow-up edits are ordinary events, so every release shows the same text.

    old.md   add --+-- rename (to new.md) --+-- tidy (delete again)
                   +-- edit ----------------+
    new.md   add ----- follow (the edit again)

`pairing` decides which files are one, and `signing` records the renames made on this disk. `tracing` reads
renames from the log, `following` writes the follow-up edits, and `folders` moves a file that was added to a
renamed folder. `tidying` clears the old name, `approvals` keeps a script's verdict, and `reverting` undoes a
rename. `doubles` lists a file that is left under two names, as by a rename that is `unfinished`, or of a file
that syncd had `forgotten`. `service` notices when any of that is due.

What the other device did meanwhile decides the result:

- An edit follows, also if the file was renamed again or back, swapped, or its old name given to another.
- A deletion wins, unless the renamer also edited the file, which is a conflict.
- The same new name gives one file. Another name leaves both, listed in `review`.
- A file added to a renamed folder moves along, unless its name is taken there.
- An old copy saved under the old name gives its changes to the renamed file. If it is unchanged or not
  prose, it stays beside it, listed in `review`.

An edit brings the old name back, as a conflict, if the files were not paired, if 0.1.0 renamed and edited in
one go, or if the renamed file or text in the edit was erased. A new file may stay in the old folder if 0.1.0
renamed the folder or added the file. `erase --match` reaches all of a file's names; a whole erasure takes
one name, and lists the others.
"""
