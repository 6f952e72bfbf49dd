//go:build services

package clustertest

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/sluice-engine/sluice/internal/services"
)

// browser is a tab of a headless Chromium. A script's error, or a request to another server, fails its test.
type browser struct {
	site
	ctx context.Context
}

var findingChromium sync.Mutex

func (s site) openBrowser(servers ...string) browser {
	s.Helper()
	findingChromium.Lock()
	program, env, err := services.Debian(s.Context(), "/usr/lib/chromium/chromium-headless-shell", "chromium-headless-shell")
	findingChromium.Unlock()
	s.check(err)
	ctx, end := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.Env(env...), chromedp.NoSandbox, chromedp.DisableGPU, chromedp.WindowSize(1280, 800))...)
	var mu sync.Mutex
	var faults []string
	ctx, _ = chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			faults = append(faults, fmt.Sprint(e.ExceptionDetails.Text, e.ExceptionDetails.Exception.Description))
		case *log.EventEntryAdded:
			if e.Entry.Source == "security" {
				faults = append(faults, e.Entry.Text)
			}
		case *network.EventRequestWillBeSent:
			if !strings.Contains(strings.Join(servers, "/ ")+"/", strings.Split(e.Request.URL+"//", "/")[2]+"/") {
				faults = append(faults, "a request to "+e.Request.URL)
			}
		}
	}))
	s.Cleanup(func() {
		end()
		mu.Lock()
		defer mu.Unlock()
		for _, fault := range faults {
			s.Errorf("in the browser: %s", fault)
		}
	})
	s.check(chromedp.Do(ctx))
	return browser{s, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.Fatalf("%v, on the page:\n%s", err, b.text("body"))
	}
}

func evaluate[T any](b browser, script string) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	b.check(err)
	return value
}

// text is what the elements that match a selector show.
func (b browser) text(selector string) string {
	b.Helper()
	return evaluate[string](b, fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.innerText).join('\\n')", selector))
}

// sees waits until a selector's elements show some texts.
func (b browser) sees(selector string, parts ...string) {
	b.Helper()
	var shown string
	defer func() {
		if b.Failed() {
			b.Logf("%s shows:\n%s", selector, shown)
		}
	}()
	for _, part := range parts {
		b.await(fmt.Sprintf("%q in %s", part, selector), func() bool {
			shown = b.text(selector)
			return strings.Contains(shown, part)
		})
	}
}

func (b browser) click(selector string) {
	b.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b browser) openTab(name string) {
	b.Helper()
	b.click(`.tabs a[href$="/` + name + `"]`)
	b.do(chromedp.WaitVisible(chromedp.CSS(`.tabs a[href$="/` + name + `"][aria-current]`)))
}

// submit types into a form's fields, given as name and text in turn, and presses its button.
func (b browser) submit(form string, fields ...string) {
	b.Helper()
	for ; len(fields) > 0; fields = fields[2:] {
		input := fmt.Sprintf("#%s [name=%s]", form, fields[0])
		b.do(chromedp.WaitVisible(chromedp.CSS(input)))
		evaluate[string](b, fmt.Sprintf("document.querySelector(%q).value = ''", input))
		b.do(chromedp.SendKeys(chromedp.CSS(input), fields[1]))
	}
	b.click("#" + form + " [type=submit]")
}
