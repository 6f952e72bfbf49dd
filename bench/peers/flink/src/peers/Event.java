package peers;

/** A Nexmark event: the part that its kind names. Times are milliseconds since 1970, and prices cents. */
public final class Event {
  static final int PERSON = 0;
  static final int AUCTION = 1;
  static final int BID = 2;

  public int kind;
  public Person person = new Person();
  public Auction auction = new Auction();
  public Bid bid = new Bid();

  public static final class Person {
    public long id, at;
    public String name, email, creditCard, city, state, extra;
  }

  public static final class Auction {
    public long id, initialBid, reserve, at, expires, seller, category;
    public String item, description, extra;
  }

  public static final class Bid {
    public long auction, bidder, price, at;
    public String extra;
  }

  public static final class EuroBid {
    public long auction, bidder, at;
    public double price;
    public String extra;
  }
}
