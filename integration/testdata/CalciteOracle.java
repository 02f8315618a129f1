import java.io.*;
import java.math.BigDecimal;
import java.sql.*;
import java.util.*;
import java.util.concurrent.*;
import org.apache.calcite.DataContext;
import org.apache.calcite.jdbc.CalciteConnection;
import org.apache.calcite.linq4j.Enumerable;
import org.apache.calcite.linq4j.Linq4j;
import org.apache.calcite.rel.type.*;
import org.apache.calcite.schema.ScannableTable;
import org.apache.calcite.schema.impl.AbstractTable;
import org.apache.calcite.sql.type.SqlTypeName;

/**
 * Runs SQL in Calcite, set up as NiFi's QueryRecord sets it up. Input lines have tabs between their parts:
 *
 * <pre>
 * columns NAME:TYPE...
 * row VALUE...          \N is null, and a time is in milliseconds
 * values EXPRESSION...  prints a line for each: its value in every row
 * query STATEMENT       prints a line: the rows, each ended by a cell ";"
 * </pre>
 *
 * A cell is a letter for its type and then its text, N for null, or E and the reason for an error.
 */
public class CalciteOracle {
    static final List<String[]> columns = new ArrayList<>();
    static final List<Object[]> rows = new ArrayList<>();

    /** The table has a last column, pick, and shows the rows that the next execution is to see. */
    static class Table extends AbstractTable implements ScannableTable {
        List<Object[]> shown;

        public RelDataType getRowType(RelDataTypeFactory types) {
            var row = types.builder();
            for (String[] column : columns) {
                SqlTypeName type = SqlTypeName.valueOf(column[1]);
                row.add(column[0], type == SqlTypeName.TIMESTAMP ? types.createSqlType(type, 3) : types.createSqlType(type)).nullable(true);
            }
            return row.add("pick", SqlTypeName.INTEGER).build();
        }

        public Enumerable<Object[]> scan(DataContext root) {
            return Linq4j.asEnumerable(shown);
        }

        void show(List<Object[]> some, int pick) {
            shown = new ArrayList<>();
            for (Object[] row : some) {
                Object[] copy = Arrays.copyOf(row, row.length + 1);
                copy[row.length] = pick;
                shown.add(copy);
            }
        }
    }

    final Table table = new Table();
    final Connection connection;

    CalciteOracle() {
        try {
            connection = DriverManager.getConnection("jdbc:calcite:lex=MYSQL_ANSI;timeZone=UTC");
            connection.unwrap(CalciteConnection.class).getRootSchema().add("FLOWFILE", table);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws Exception {
        var oracle = ThreadLocal.withInitial(CalciteOracle::new);
        var workers = Executors.newFixedThreadPool(Math.min(4, Runtime.getRuntime().availableProcessors()));
        var answers = new ArrayList<Future<String>>();
        var in = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = in.readLine()) != null; ) {
            List<String> all = List.of(line.split("\t", -1)), parts = all.subList(1, all.size());
            switch (all.get(0)) {
                case "columns" -> parts.forEach(column -> columns.add(column.split(":")));
                case "row" -> rows.add(row(parts));
                case "values" -> answers.add(workers.submit(() -> oracle.get().values(parts)));
                default -> answers.add(workers.submit(() -> oracle.get().query(parts.get(0))));
            }
        }
        workers.shutdown();
        for (var answer : answers) System.out.print(answer.get());
        System.out.flush();
    }

    static Object[] row(List<String> texts) {
        Object[] row = new Object[texts.size()];
        for (int i = 0; i < row.length; i++) {
            String s = texts.get(i);
            row[i] = s.equals("\\N") ? null : switch (columns.get(i)[1]) {
                case "BIGINT", "TIMESTAMP" -> (Object) Long.valueOf(s);
                case "DOUBLE" -> Double.valueOf(s);
                case "BOOLEAN" -> Boolean.valueOf(s);
                default -> s;
            };
        }
        return row;
    }

    /** Compiling is slow, so the expressions share a statement. Each run computes only the one picked, so that errors stay apart. */
    String values(List<String> expressions) {
        var list = new StringJoiner(", ", "SELECT ", " FROM FLOWFILE");
        for (int i = 0; i < expressions.size(); i++) list.add("CASE WHEN pick = " + i + " THEN " + expressions.get(i) + " END");
        var out = new StringBuilder();
        try (var statement = connection.prepareStatement(list.toString())) {
            for (int i = 0; i < expressions.size(); i++) out.append(column(statement, i, rows)).append('\n');
            return out.toString();
        } catch (Exception | LinkageError | AssertionError e) {
            int half = expressions.size() / 2;
            return half == 0 ? error(e) + "\n" : values(expressions.subList(0, half)) + values(expressions.subList(half, expressions.size()));
        }
    }

    String column(PreparedStatement statement, int pick, List<Object[]> some) {
        var cells = new StringJoiner("\t");
        table.show(some, pick);
        try (var result = statement.executeQuery()) {
            while (result.next()) cells.add(cell(result.getObject(pick + 1)));
            return cells.toString();
        } catch (Exception e) {
            if (some.size() == 1) return error(e);
            cells = new StringJoiner("\t");
            for (Object[] row : some) cells.add(column(statement, pick, Collections.singletonList(row)));
            return cells.toString();
        }
    }

    String query(String sql) {
        var cells = new StringJoiner("\t", "", "\n");
        table.show(rows, 0);
        try (var statement = connection.createStatement(); var result = statement.executeQuery(sql)) {
            while (result.next()) {
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) cells.add(cell(result.getObject(i)));
                cells.add(";");
            }
            return cells.toString();
        } catch (Exception | LinkageError | AssertionError e) {
            return error(e) + "\n";
        }
    }

    static String cell(Object v) {
        if (v == null) return "N";
        if (v instanceof Boolean) return "B" + v;
        if (v instanceof Double || v instanceof Float || v instanceof BigDecimal) return "F" + ((Number) v).doubleValue();
        if (v instanceof Number) return "I" + v;
        if (v instanceof java.util.Date time) return "T" + time.getTime();
        return "S" + v;
    }

    static String error(Throwable e) {
        while (e.getCause() != null) e = e.getCause();
        return "E" + e.toString().replaceAll("\\s+", " ");
    }
}
