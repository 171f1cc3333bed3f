// Package workspace makes what a program does to the user's files reversible.
//
// The program writes in place, so locks, open descriptors, hard links and attributes mean what they always do. But it
// cannot open, rename or remove a file by itself: the broker does that for it, through a [Workspace], which first writes
// to a journal whatever restores the old state.
//
//	the first change to a name        its old state: kind, mode, times, attributes and inode
//	removing a file's last name       a hard link to it in the history, or a copy if that is on another disk
//	opening an old file for writing   a copy; for a large file only its length, until a write falls before its end
//
// When the run or step ends, comparing the journal with the disk gives a list of changes, each from one state to
// another. [plan] picks those that must not stay, and a restorer takes them back. The two lists, kept and set aside, are
// stored as an [Entry]. Undo is the restorer again, given the kept changes backwards, and apply gives it those that were
// set aside. Both work under a journal of their own, so they can be undone too.
//
// Where the program must not write in place it gets a preview: an overlay, or a copy that a mirror keeps. Its changes
// are read from there at the end, and the restorer makes those that may stay, under the same journal.
//
// A journal without an entry belongs to a gate that died. Whoever opens the workspace next ends it as a stopped run.
//
// A name is a path relative to the workspace, or an absolute path in another folder that the run may change. No
// component of it but the last is a link.
package workspace
