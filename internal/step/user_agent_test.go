package step

import (
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/ua-parser/uap-go/uaparser"
)

func TestUserAgent(t *testing.T) {
	const agent = `"Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:128.0) Gecko/20100101 Firefox/128.0"`
	newReducer(t, "user_agent message", "remove message").feed(agent, `"-"`, "curl/8.5.0").expect(
		`{"ua_browser":"Firefox","ua_version":"128.0","ua_os":"Windows","ua_os_version":"10","ua_device":"Other"}`,
		`{}`,
		`{"ua_browser":"curl","ua_version":"8.5.0","ua_os":"Other","ua_device":"Other"}`)
	newReducer(t, "user_agent message").expectNoAllocation(agent, "-")
	reducerRefuses(t, `there is no field "agent"`, "user_agent")
}

func TestUserAgentAgreesWithTheLibrary(t *testing.T) {
	rules, rulesErr := loadAgentRules()
	parser, err := uaparser.New()
	if err != nil || rulesErr != nil {
		t.Fatal(err, rulesErr)
	}
	parts := strings.Split("Mozilla/5.0|(Linux; Android 14; SM-S911B Build/UP1A)|(iPhone; CPU iPhone OS 17_5 like Mac OS X)|(Macintosh; Intel Mac OS X 10_15_7)|"+
		"(Windows NT 6.1; Trident/7.0; rv:11.0)|(X11; CrOS x86_64 1.2.3)|(compatible; Googlebot/2.1)|; Pixel 8)|; HUAWEI P30 Build/X)|AppleWebKit/605.1.15|"+
		"Chrome/126.0.1.2|Version/17.5|Mobile/15E148|Safari/604.1|Edg/126.0.1|OPR/9.1.2|okhttp/4.9.0|CFNetwork/1496 Darwin/23.5.0|SPIDER|é", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		agent := ""
		for range 1 + random.IntN(5) {
			agent += parts[random.IntN(len(parts))] + " "
		}
		if got, want := rules.parse(agent), *parser.Parse(agent); !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n got %v %v %v\nwant %v %v %v", agent, got.UserAgent, got.Os, got.Device, want.UserAgent, want.Os, want.Device)
		}
	}
}

func TestFieldCacheIsBoundedAndKeepsWhatIsUsed(t *testing.T) {
	var c fieldCache[string]
	c.put("used", nil)
	for i := range 3 * fieldCacheSize {
		c.put(strconv.Itoa(i), nil)
		if _, ok := c.get("used"); !ok {
			t.Fatalf("it forgot a key in use, after %d others", i)
		}
	}
	if _, ok := c.get("0"); ok {
		t.Error("it still has the first key")
	}
}
