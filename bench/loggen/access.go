package loggen

import (
	"fmt"
	"math"
	"strconv"
)

var (
	methods   = []share{{82, "GET"}, {12, "POST"}, {2, "PUT"}, {2, "HEAD"}, {1, "DELETE"}, {1, "OPTIONS"}}
	protocols = []share{{70, "HTTP/1.1"}, {28, "HTTP/2.0"}, {2, "HTTP/1.0"}}
	statuses  = []share{
		{740, "200"}, {20, "201"}, {10, "204"}, {20, "301"}, {30, "302"}, {80, "304"}, {10, "400"},
		{10, "401"}, {10, "403"}, {40, "404"}, {14, "500"}, {6, "502"}, {7, "503"}, {3, "504"},
	}
)

func accessLine(d *dice) string {
	method, status := d.weighted(methods), d.weighted(statuses)
	user, size := "-", "-"
	if d.percent(8) {
		user = d.oneOf(users...)
	}
	if method != "HEAD" && status != "204" && status != "304" {
		size = strconv.Itoa(1 + int(math.Exp(8+1.6*d.NormFloat64())))
	}
	return fmt.Sprintf(`%s - %s [%s] "%s %s %s" %s %s "%s" "%s"`,
		client(d), user, d.now.Format("02/Jan/2006:15:04:05 -0700"),
		method, urlPath(d), d.weighted(protocols), status, size, referer(d), userAgent(d))
}

func client(d *dice) string {
	switch n := d.IntN(100); {
	case n < 80:
		return fmt.Sprintf("%d.%d.%d.%d", d.between(12, 220), d.IntN(256), d.IntN(256), d.between(1, 254))
	case n < 95:
		return d.innerIP()
	case n < 98:
		return fmt.Sprintf("2001:db8:%x::%x:%x", d.IntN(1<<16), d.IntN(1<<16), d.IntN(1<<16))
	default:
		return fmt.Sprintf("cable-%d.isp.example.org", d.IntN(10_000))
	}
}

func urlPath(d *dice) string {
	topic := d.oneOf(topics...)
	switch n := d.IntN(100); {
	case n < 10:
		return d.oneOf("/", "/", "/ready", "/robots.txt")
	case n < 32:
		return fmt.Sprintf("/rest/%d/%s/%d", d.between(1, 3), topic, d.IntN(10_000_000))
	case n < 45:
		return fmt.Sprintf("/rest/2/%s?offset=%d&count=25&order=modified", topic, d.IntN(500))
	case n < 57:
		return fmt.Sprintf("/find?text=%s%%20%s&locale=de&campaign=spring&visit=%016x", topic, d.oneOf(topics...), d.Uint64())
	case n < 71:
		return fmt.Sprintf("/assets/%s-%08x.bundle.js", topic, d.Uint32())
	case n < 88:
		return fmt.Sprintf("/photos/%s/%d.%s", topic, d.IntN(100_000), d.oneOf("jpg", "svg", "avif"))
	default:
		return fmt.Sprintf("/%s/%s/start.html", topic, d.oneOf(topics...))
	}
}

func referer(d *dice) string {
	switch n := d.IntN(100); {
	case n < 35:
		return "-"
	case n < 85:
		return fmt.Sprintf("https://app.example.org/%s/%d", d.oneOf(topics...), d.IntN(10_000))
	default:
		return fmt.Sprintf("https://lookup.example.net/web?query=%s+%s", d.oneOf(topics...), d.oneOf(topics...))
	}
}

func userAgent(d *dice) string {
	const chrome = "Mozilla/5.0 (%s) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%s %s"
	const windows, safari = "Windows NT 10.0; Win64; x64", "Safari/537.36"
	build := fmt.Sprintf("%d.0.%d.%d", d.between(112, 145), d.between(5200, 7600), d.IntN(200))
	switch n := d.IntN(100); {
	case n < 30:
		return fmt.Sprintf(chrome, windows, build, safari)
	case n < 38:
		return fmt.Sprintf(chrome, windows, build, safari+" Edg/"+build)
	case n < 50:
		return fmt.Sprintf(chrome, "Macintosh; Intel Mac OS X 10_15_7", build, safari)
	case n < 66:
		return fmt.Sprintf(chrome, fmt.Sprintf("Linux; Android %d; Pixel %da", d.between(11, 16), d.between(4, 9)), build, "Mobile "+safari)
	case n < 82:
		return fmt.Sprintf("Mozilla/5.0 (iPhone; CPU iPhone OS %[1]d_%[2]d like Mac OS X) AppleWebKit/605.1.15 "+
			"(KHTML, like Gecko) Version/%[1]d.%[2]d Mobile/15E148 Safari/604.1", d.between(16, 18), d.IntN(7))
	case n < 89:
		return fmt.Sprintf("Mozilla/5.0 (X11; Linux x86_64; rv:%[1]d.0) Gecko/20100101 Firefox/%[1]d.0", d.between(118, 147))
	case n < 93:
		return "Mozilla/5.0 (compatible; MadeUpCrawler/1.4; +https://crawler.example.org/faq)"
	default:
		return d.oneOf("Wget/1.21.4", "Go-http-client/2.0", "okhttp/4.12.0", "ELB-HealthChecker/2.0", "-")
	}
}
