// Package files reads records from files, folders, patterns and pipes, and
// writes them to folders of part files or to standard output.
//
// What the files hold is up to a format, such as those of packages lines and
// csv. This package finds the input, splits it for parallel reading, undoes
// compression and other encodings than UTF-8, and commits output so that it appears
// exactly once.
package files
