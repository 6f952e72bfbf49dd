// Package dashboard is the web page that shows a cluster and its jobs, and the
// server that shows it for an embedded run.
//
// The page is JavaScript modules that the browser loads as they are. Their
// types are in comments, and those of the REST API in api.d.ts.
package dashboard

import (
	"embed"
	"io/fs"
)

//go:embed page/*.html page/*.css page/*.js page/*.svg
var embedded embed.FS

// Page returns the page's files.
func Page() fs.FS {
	page, _ := fs.Sub(embedded, "page") // the name is valid
	return page
}
