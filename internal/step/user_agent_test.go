package step

import (
	"strconv"
	"testing"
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
