"""Words that people use for the same thing in clinics, laboratories, surveys and daily life."""

from functools import lru_cache

from comimp_nb.align.spelling import word_set, words

# Each entry is "usual words: other ways to write them".
_SYNONYMS = """
sex: gender, sexe, sexo, geschlecht, gndr; age: edad, alter, idade, ageyr, ageyrs
weight: wt, wgt, wght, mass, peso, poids, gewicht, bw, bodyweight
height: ht, hgt, hght, stature, talla, altura, taille; birth weight: bwt, birthwt
bmi: body mass index, quetelet, quetelet index, imc; bsa: body surface area
circumference: circ, girth, circum; waist circumference: wc; length: len, lgth, lngth
width: wid, breadth, wdth; diameter: diam; volume: vol; distance: dist; depth: dpth
blood pressure: bp, bps, arterial pressure; pressure: pres, press
systolic blood pressure: sbp, sysbp, bpsys, systolic, sys, syst, bp sys, bp systolic, ap hi
diastolic blood pressure: dbp, diabp, bpdia, diastolic, dia, diast, bp dia, bp diastolic, ap lo
heart rate: hr, pulse, pulse rate, heartbeat; respiratory rate: rr, resp rate, breathing rate
oxygen saturation: spo 2, sao 2, o 2 sat, o 2 saturation; temperature: temp, tmp
ecg: ekg, electrocardiogram; ejection fraction: ef, lvef; chest pain: cp; resting: rest
cholesterol: chol, tc, totchol, tchol, cholest, cholestoral, cholestrol
hdl: hdl cholesterol, hdl chol, hdl c, hdlc, high density lipoprotein
ldl: ldl cholesterol, ldl chol, ldl c, ldlc, low density lipoprotein
triglycerides: tg, trig, trigs, triglyceride, trigly; glucose: glu, gluc, blood sugar, glycemia
fasting glucose: fbs, fbg, fpg; hba1c: hb a 1 c, hba 1 c, a 1 c, glycohemoglobin, ghb
hba1c: glycated hemoglobin, glycated haemoglobin, glycosylated hemoglobin
hemoglobin: hb, hgb, haemoglobin, hemo; hematocrit: hct, haematocrit, pcv, packed cell volume
wbc: white blood cells, white blood cell, white cell, white cells, leukocytes, leucocytes, wbcc
rbc: red blood cells, red blood cell, red cell, red cells, erythrocytes, rbcc
platelets: plt, platelet, thrombocytes; mcv: mean corpuscular volume
neutrophils: neut; lymphocytes: lymphs; creatinine: crea, creat, cr, scr
urea: bun, urea nitrogen; uric acid: urate; egfr: gfr, glomerular filtration rate
sodium: na, sod; potassium: pot; calcium: calc; chloride: cl; bicarbonate: hco 3, bicarb
bilirubin: bili, bil, tbil, tbili, tb; direct bilirubin: db, dbil, conjugated bilirubin
albumin: alb; protein: prot, tp, proteins; globulin: glob; insulin: ins
alt: sgpt, gpt, alat, alanine aminotransferase, alanine transaminase
ast: sgot, got, asat, aspartate aminotransferase, aspartate transaminase
alp: alkphos, alk phos, alkp, alkaline phosphatase, alk phosphatase
ggt: gamma gt, gammagt, ggtp, gamma glutamyl transferase, gamma glutamyltransferase
ldh: lactate dehydrogenase; crp: c reactive protein; esr: sedimentation rate
tsh: thyrotropin, thyroid stimulating hormone; psa: prostate specific antigen
prothrombin time: protime; fev: forced expiratory volume; fvc: forced vital capacity
estrogen receptor: er, estrec, oestrogen receptor; progesterone receptor: pgr, progrec
tumor: tumour, tum; nodes: lymph nodes, node, lymph node; menopause: meno, menopausal, menostat
hormone: hormon, hormonal, horm; chemotherapy: chemo; histology: histol, hist, cell type
karnofsky: karno, kps; diagnosis: dx, diag; history: hx; medication: meds, medicine, drug
treatment: trt, tx, rx, treat, therapy, treated, intervention, treatment arm, study arm
hypertension: htn, high blood pressure, hypertensive, hyp; diabetes: dm, diab, diabetic
diabetes: diabetes mellitus; myocardial infarction: mi, heart attack; stroke: cva
heart failure: chf, hf; coronary disease: chd, cad, coronary heart disease
atrial fibrillation: afib; length stay: los; pregnancies: npreg, gravidity, preg
smoking: smoke, smoker, smokes, smk, tobacco; cigarettes: cigs, cig; alcohol: alc, drinks, etoh
exercise: physical activity; death: died, dead, deceased, mortality; survival: surv, survived
relapse: recurrence, recur; follow up: fu, followup; gestation: gestational age, gest
outcome: target, label, response, class, y; duration: dur; baseline: bl
education: educ, edu, schooling, ed, educational attainment; experience: exper, exp
marital: marit, civil status; married: marr; occupation: job, occ, occup, profession
employment: employed, emp, empl; unemployment: unemp, unem, unemployed, jobless
income: inc, earnings, earn; wage: wages, salary, pay; household: hh; family: fam
children: kids, child, nkids, nchild; siblings: sibs; mother: mom, maternal, moth, mum
father: dad, paternal, fath; husband: hus; race: ethnicity, ethnic, eth, ethnic group
religion: relig, denomination; language: lang; citizenship: citizen, nationality
country: nation, cntry, ctry; city: cty, town, municipality; region: reg
population: pop, inhabitants
postcode: zip, zipcode, zip code, postal code, post code; address: addr; telephone: phone, tel
latitude: lat; longitude: lon, lng, long; elevation: altitude, elev; location: loc, place
site: center, centre, institution, inst; department: dept; company: firm, employer
birth date: dob, birthdate, birthday; year: yr, years, yrs; month: mo, mon, months, mth
week: wk, weeks; day: days, daily; hour: hours, hrs; weekday: day week, dow
price: cost, prc; selling: sale, sell, sold; amount: amt; quantity: qty; balance: bal
revenue: sales, turnover; expenditure: spending, expenses, expend, spend; account: acct
customer: cust, client; transaction: txn; gdp: gross domestic product; capita: cap, person
life expectancy: life exp, lifeexp; rank: ranking, position; satisfaction: satisf
bedrooms: beds, bedroom, bed, bdrms; bathrooms: baths, bathroom, bath; floors: stories, storeys
area: surface, sqft, square feet; manufacturer: make, brand, maker; color: colour, col
kilometers: km, kms, kilometer, kilometre, kilometres; driven: travelled, traveled
kilometers driven: odometer, odo, distance driven, miles driven; seats: seating capacity, seating
horsepower: hp, bhp, horse power; cylinders: cyl, cylinder; displacement: disp, displ, engine size
mpg: miles gallon, fuel economy; transmission: trans, gearbox; acceleration: accel
highway: hwy; speed: velocity; precipitation: precip, rain, rainfall, prcp; humidity: hum, rh
radiation: rad; species: spp; bill: beak, culmen; description: desc; category: cat, categ
average: avg, mean, ave; maximum: max, highest; minimum: min, lowest; median: med
sd: std, stdev, standard deviation; se: standard error, stderr, error, err
difference: diff, delta, change
percent: pct, perc, percentage, %; proportion: prop, share, fraction; frequency: freq
number: num, no, nr, nb, n, #, count, cnt; total: tot; index: idx; previous: prev, prior
id: identifier, ident; patient: pt, subject, subj, participant, respondent; level: lvl
monthly: mthly; annual: yearly, annualized; weekly: wkly; hourly: hrly
hospital: hosp, clinic; admission: adm, admit, admitted; discharge: disch; surgery: operation, surg
symptoms: sx; fracture: fx; disease: illness, dz; cancer: malignancy; infection: infxn
edema: oedema; anemia: anaemia; fetal: foetal; phosphate: phos, phosphorus
iron: fe; copper: cu; zinc: zn; oxygen: o 2; ozone: o 3; water: h 2 o; carbon dioxide: co 2
student: pupil, students, pupils; teacher: instructor, teachers; employees: staff, workers
absences: absent, days absent; tenure: seniority, length service; retired: retirement
debt: liabilities; tax: taxes; profit: net income; loan: lending
purchase: purchases, bought; product: item, sku; store: shop, outlet; supplier: vendor
house: home, dwelling, housing; car: vehicle, automobile; neighborhood: neighbourhood, nbhd
airline: carrier; destination: dest; departure: depart; arrival: arr; duration: elapsed
manager: mgr, supervisor; government: govt, gov; international: intl; minutes: mins
rating: stars; comment: comments, remarks, notes; surname: last name, family name
upper: high, hi; lower: low, lo; physician: doctor, ph, md, clinician
"""

#: Words that say nothing.
STOP = word_set("of the in at to a an and or for per is has was on by with s")
#: Words that one name may have and the other leave out.
FILLER = word_set("""
    type level value status total overall number serum plasma blood body patient score name
    category code kind concentration measured reading result current physician perceived
    perception perceptions selling annual resting flag indicator data var variable amount
    coefficient coef val raw measure measurement""")
#: Words that make another variable of a name: a price is not a previous price.
OPPOSING = word_set("""
    pc bar hat fitted real maximum minimum sd se error difference previous next last first second
    log ln lag squared sq sqrt mother father husband wife spouse partner parent pat
    loss gain growth upper lower left right pre post before after start end direct indirect
    free non not un rank missing imputed worst net old new other present original initial final
    expected predicted male female men women north south east west inner outer""")
#: Those that still do so when a source puts them on every column. These others mark an edition.
NEVER_AFFIXES = OPPOSING - {"new", "old", "final", "original"}
#: The opposing words, and words that may do so. Only the values tell whether crime is a crime rate.
CONTRAST = OPPOSING | word_set("""
    base capita group ratio self date unit percent proportion birth family household density rate
    time year age duration""")


def _entries() -> dict[tuple[str, ...], tuple[str, ...]]:
    entries = {}
    for entry in _SYNONYMS.strip().replace("\n", ";").split(";"):
        usual, others = entry.split(":")
        for phrase in (usual, *others.split(",")):
            entries[tuple(phrase.split())] = tuple(usual.split())
    return entries


_PHRASES = _entries()
_GLUED = {"".join(phrase): usual for phrase, usual in _PHRASES.items()}
#: Whole words, which are therefore not short for some other word.
KNOWN = frozenset(word for usual in _PHRASES.values() for word in usual) | FILLER | CONTRAST
_VAGUE = word_set("""
    time duration date day week month outcome group id index rate percent proportion frequency
    quantity site location description treatment diagnosis history survival average self unit
    male female income marital married price revenue expenditure""")
_EXACT = word_set("""
    hip neck thigh knee ankle wrist leg shoulder abdomen forearm biceps triceps
    ferritin cortisol troponin lactate amylase lipase fibrinogen folate magnesium mch mchc rdw
    monocytes eosinophils basophils asthma arthritis copd dementia anxiety depression
    math writing science verbal""")
#: Words so exact that two of them name two things, whatever the values.
DEFINITE = (KNOWN - _VAGUE) | _EXACT
_PARTS = KNOWN | {word for word in _GLUED if len(word) > 2} | {"bp", "hr", "wt", "ht"}


@lru_cache(maxsize=2**16)
def concepts(name: str) -> tuple[str, ...]:
    """A name in its usual words: both SysBP and sbp give systolic, blood, pressure."""
    written = [part for word in words(name) for part in _unglued(word)]
    if "".join(written) in _GLUED:
        return _GLUED["".join(written)]
    rest = [word for word in written if word not in STOP or len(word) == 1] or written
    found: list[str] = []
    while rest:
        size = next((n for n in (4, 3, 2) if tuple(rest[:n]) in _PHRASES), 1)
        found += _PHRASES.get(tuple(rest[:size])) or _GLUED.get(rest[0], rest[:1])
        del rest[:size]
    return tuple(dict.fromkeys(found))


def _unglued(word: str) -> tuple[str, ...]:
    """Split a word made of known ones and perhaps one letter: restbp, stime."""
    if word not in _GLUED and word not in KNOWN:
        for start in (0, 1) if len(word) > 6 else (0,):
            for cut in range(start + 2, min(len(word) - 1, 20)):
                if word[start:cut] in _PARTS and word[cut:] in _PARTS:
                    return *word[:start], word[start:cut], word[cut:]
        if len(word) > 3 and word[1:] in _PARTS:
            return word[0], word[1:]
    return (word,)


def gist(name: str) -> frozenset[str]:
    """The words of a name that matter."""
    return frozenset(concepts(name)) - FILLER
