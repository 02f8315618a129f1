import com.typesafe.config.*;
import java.nio.charset.StandardCharsets;

/** Documents are parted by NUL. The answer to each is a line of JSON, which may be "refused". */
public class HoconOracle {
  public static void main(String[] args) throws Exception {
    for (String text : new String(System.in.readAllBytes(), StandardCharsets.UTF_8).split("\0", -1)) {
      try {
        Config config = ConfigFactory.parseString(text).resolve(ConfigResolveOptions.noSystem());
        System.out.println(config.root().render(ConfigRenderOptions.concise()));
      } catch (ConfigException.BugOrBroken e) {
        System.out.println("\"broken\"");
      } catch (ConfigException | NullPointerException e) { // the latter as it words some of its errors
        System.out.println("\"refused\"");
      }
    }
  }
}
