-- Words of general English, which small talk and other subjects use as much as programmers do.
--
-- They are compared by their stems, so one form of each is enough. The filler words of context/query.sql and the stop
-- words of `search_terms` are not repeated. Any other word is taken to be technical.

-- These are in the titles of any project, and are the subject of none.
SET vague_words = '
    actually already always another around back bad best better big change common different down early easy even ever
    every far few first give hard instead keep large late least less little long lot many might much must name never
    number off often old only part possible put real second several since small something thing three two under within
    without';

-- These may be a project's subject.
SET general_words = '
    ability able above absolute abstract accept access accident accord account accurate achieve across act active actor
    adapt add addition address adjust admit adopt adult advance advantage advertise advice affect afford afraid
    afternoon against age agency agent ago agreement ahead aid aim air alarm alert alive allow almost alone along alter
    alternative amazing among amount analysis ancient angry animal announce annual anybody anymore anything anyway
    anywhere apart apology appear apple apply approach appropriate approve april area aren argue arm army arrange arrive
    art article artist aspect assign assist associate assume attach attack attempt attend attention attitude attract
    audience august author automatic autumn available average avoid award aware away baby background bag balance ball
    band bank bar base basic basis basket battle beach bear beat beautiful become bed beer begin behind believe bell
    belong below bench benefit between beyond bigger biggest bike bill bind bird birth birthday bit black blank blind
    block blood blow blue board boat body bond bone bonus book border boring born borrow boss both bother bottle bottom
    bound box boy brain branch brand bread break breakfast bridge brief bright bring broad broke broken brother brown
    budget bunch burn bus business button buy bye cake calculate calendar calm came camera camp campaign cancel
    candidate cannot capable capacity capital capture car card care career carry cash cast cat catch category cause cell
    center central centre century certain chain chair challenge champion chance channel chapter character charge chart
    chat cheap chief child children choice choose circle city claim class classic clean clear climb clock clothes cloud
    club coach coast coffee coin cold collect college color colour column combine come comfort command commercial commit
    communicate community company compare compete complain complete complex computer concept concern conclude condition
    conference confident conflict confuse connect consider consist constant construct consume contact contain content
    contest continue contract contrast contribution control conversation convert cook cool copy core corner corporate
    correct cost couldn council count country couple course court cover crazy create credit crew crime critical cross
    crowd culture cup currency curve custom cut cycle dad daily damage dance danger dark date daughter dead deal dear
    debate debt decade december decide decision declare decline deep defend define definitely degree delay deliver
    delivery demand deny department depend depth derive describe deserve design desire desk destination destroy detail
    detect determine develop device didn die difference difficult dinner direction dirty disappear discover discuss
    disease display distance distinct distribute divide doctor dog door double doubt draft drag draw dream dress drink
    drive drop drug dry due during duty each eager earlier earn earth easier east eat economy edge edit education effect
    efficient effort eight either elect electric element email emergency emotion employ empty encourage end enemy energy
    engage engine english enjoy enough ensure enter entire entry environment equal equipment escape especially essential
    establish estimate evaluate event eventually everybody everything evidence exactly exam examine excellent except
    exchange excite excuse exercise exist expand expensive experience expert explain explicit explore expose express
    extend extra extreme eye face fact factor factory fail failure fair faith fake fall false familiar family famous fan
    farm fashion fast faster fat father fault favorite favourite fear feature february fee feed feel feet felt female
    field fight figure fill film final finance find finish fire firm fish fit five flag flat flight floor flow flower
    fly focus fold food foot force foreign forest forget forgot form formal former fortune forward found foundation four
    frame free freedom freeze frequent fresh friday friend front fruit fuel full fun fund funny further future gain game
    gap garden gas gate gather gave general gentle gift girl given glad glass global goal god gold gone got govern grab
    grade grand grant green ground group grow guarantee guard guess guest guide gun habit hair half hand handle happen
    harder harm hasn hate haven head health hear heard heart heat heavy height hero hidden hide high higher highest
    highlight hill hint hire history hit hold hole holiday honest honor horse hospital host hot hotel hour house however
    huge human hungry hunt hurt husband ice ideal identify identity ignore ill illegal image imagine immediate impact
    imply important impossible impress improve incident include income increase indeed independent indicate individual
    industry influence information initial injure inner inside insist inspect institution instruct instrument insurance
    intelligence intend intent interest internal internet interpret interview introduce invent invest investigate invite
    involve iron island item january job join joke journey judge july jump june justice kept key kid kill kind king
    kitchen knew knock knowledge known label labor lack lady lake land language larger largest latest laugh launch law
    lay layer lazy lead leader league lean learn leave left leg legal length lesson letter level library lie life lift
    light limit link list listen literally live local locate lock logic longer loose lord lose lost loud love low lower
    luck lunch machine made magic mail main maintain major male man manage manner manual map march mark market marry
    mass master match material math matter maximum may meal mean meant measure media medical medium meet member men
    mental mention menu mess message met metal middle mile military million mind mine minimum minor minute mirror miss
    mission mistake mix model modern mom moment monday money monitor month mood moon mother motion mount mountain mouse
    mouth move movie mr mrs ms multiple music mutual myself narrow nation native natural near neat necessary negative
    neighbor neither nest net network newer night nine nobody noise noon normal north note nothing notice novel november
    object observe obtain obviously occasion occur ocean october odd offer office official oh oil okay older oldest
    online operate opinion opportunity oppose opposite option order ordinary organize origin others otherwise outcome
    outside overall owner pace pack package page pain paint pair panel paper parent park partner party pass passage
    passion past path patient pattern pause pay peace peak pen people per percent perfect perform perhaps period
    permanent permit person pet phase phone photo phrase physical pick picture piece pilot pin ping pipe pitch place
    plain plane planet plant plate play player pleasure plenty plot plus pocket poem point police policy politics pool
    poor pop popular population portion position post potential pound power practical precede precise predict prefer
    prepare present press pressure pretty prevent previous price primary prime principle print prior priority private
    prize probably proceed process produce product profession profile profit program progress project promise promote
    proof proper property propose protect proud prove provide public publish pull pure purpose push qualify quality
    quantity quarter queen quick quiet quit quote radio rain raise random range rank rapid rare rate rather raw reach
    react read realize reason recall receive recognize recommend record recover red reduce refer reflect refuse regard
    region register regular reject relate relationship relax relevant relief rely remain remember remind remote remove
    rent reopen repair repeat replace reply report represent request require research reserve resolve resource respect
    respond response rest restaurant restore restrict resume retain retire reveal reverse reward rich ride ring rise
    risk river road rock role roll room root rough round route routine row royal rule runner rush sad safe said sale
    salt sample sat satisfy saturday save saw scale scene schedule scheme school science scope score screen sea search
    season seat secret section secure seed seek seen select sell send senior sense sent sentence separate september
    sequence series serious serve service set settle seven shadow shake shall shape share sharp sheet shell shift shine
    ship shock shoe shoot shop short shot shouldn show shut sick side sight sign signal significant silent silver
    similar simple sing single sister sit site situation six size skill skin skip sky sleep slide slight slip slow
    smaller smallest smart smell smile smoke smooth snow social society soft solid solution solve somebody someone
    sometimes somewhere son song sort soul source south space spare speak special specific speech speed spell spend
    spent spirit split sport spot spread spring square stable staff stage stale stand standard star start state
    statement station status stay steal stick stock stone stop store storm story straight strange strategy street
    strength stress stretch strict strike strip strong structure struggle student study stuff stupid style subject
    substance succeed success sudden suffer sufficient sugar suggest suit sum summary summer sun sunday supply support
    suppose surface surprise surround survey survive suspect sweet swim swing switch system table tail talk tall tap
    target task taste tax tea teach team tear technical technique technology temperature temporary ten tend term
    terrible text theme theory therefore thick thin third though thought thousand threat throughout throw thursday
    ticket tie tight till tiny tip tired title together told tone tonight took tool top topic total touch tough tour
    toward tower town toy track trade tradition traffic train transfer translate transport trap travel treat tree trend
    trial trick trip trouble truck true trust truth tuesday tune turn twice twin type typical ultimate understand
    uniform union unique unit universe unknown unless upon upper urgent usual value variety various vehicle victim video
    view visit voice volume vote vs wake walk wall war warm wash wasn waste watch water wave weak wealth weapon wear
    weather web wednesday weight went weren west whatever wheel whether white whole wide wife wild win wind wine wing
    winner winter wire wise wish woman women wonder wood word worker world worry worse worst worth wouldn wow wrap write
    written wrong wrote yard yeah year yellow yesterday young yours yourself zero zone';
