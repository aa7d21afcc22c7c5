import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import net.sf.jasperreports.engine.JRParameter;
import net.sf.jasperreports.engine.JasperCompileManager;
import net.sf.jasperreports.engine.JasperExportManager;
import net.sf.jasperreports.engine.JasperFillManager;
import net.sf.jasperreports.engine.JasperPrint;
import net.sf.jasperreports.engine.JasperReport;
import net.sf.jasperreports.engine.data.JRMapCollectionDataSource;

/** For each line of input, which names a JSON file, writes that file's statements and prints their pages. */
public class Statements {
  public static void main(String[] arguments) throws Exception {
    JasperReport report = JasperCompileManager.compileReport(arguments[0]);
    ObjectMapper json = new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String path; (path = input.readLine()) != null; ) {
      Map<String, Object> data = json.readerFor(Map.class).readValue(new File(path));
      Map<String, Object> parameters = new HashMap<>();
      parameters.put(JRParameter.REPORT_LOCALE, Locale.US);
      parameters.put("data", data);
      JasperPrint filled = JasperFillManager.fillReport(report, parameters, rowsOf(data));
      JasperExportManager.exportReportToPdfFile(filled, path + ".pdf");
      System.out.println(filled.getPages().size());
    }
  }

  /** One row for each transaction, with its account beside it. */
  @SuppressWarnings("unchecked")
  private static JRMapCollectionDataSource rowsOf(Map<String, Object> data) {
    List<Map<String, ?>> rows = new ArrayList<>();
    for (Map<String, Object> account : (List<Map<String, Object>>) data.get("accounts")) {
      for (Map<String, Object> row : (List<Map<String, Object>>) account.get("transactions")) {
        row.put("account", account);
        row.put("day", java.sql.Date.valueOf(LocalDate.parse((String) row.get("date"))));
        rows.add(row);
      }
    }
    return new JRMapCollectionDataSource(rows);
  }
}
